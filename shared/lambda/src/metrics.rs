//! Metrics in CloudWatch's embedded format: a bare line of JSON in the function's log.
//!
//! Each set of dimension values is billed as a metric of its own. So the stack is the only
//! dimension, but for the open letters of a queue that has some.

use std::io::Write;

use dlo_model::QueueName;
use dlo_runtime::Deadline;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

const NAMESPACE: &str = "DeadLetterOffice";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    LettersArchived,
    OpenLetters,
    /// Those of them that no rule holds back. It is published only when there are some.
    ActionableLetters,
    OldestLetterAge,
    FinishedSweeps,
    IncompleteSweeps,
    /// What only a person can mend: a queue that is missing or forbidden, a broken archive.
    FailedSweeps,
    FailedDeliveries,
    /// Those of them that were pages, whose alarm does not wait for a second failure.
    FailedPages,
}

/// Outside a stack nothing reads metrics, so nothing is written.
pub fn publish(queue: Option<&QueueName>, values: &[(Metric, u64)], deadline: &Deadline) {
    let Ok(stack) = std::env::var("DLO_STACK") else { return };
    // A metric is billed for each hour in which it has data, and a zero is data.
    let is_lean =
        std::env::var("DLO_MONITORING").is_ok_and(|it| it.trim().eq_ignore_ascii_case("lean"));
    let values: Vec<_> =
        values.iter().copied().filter(|(_, value)| *value > 0 || !is_lean).collect();
    if !values.is_empty() {
        // Not through the logger, which would wrap it. A lost line is a gap that an alarm sees.
        let _ =
            writeln!(std::io::stdout().lock(), "{}", line(&stack, queue, &values, deadline.now()));
    }
}

/// A ticket, a post or a nudge that was due and did not go out.
pub fn failed_delivery(deadline: &Deadline) {
    publish(None, &[(Metric::FailedDeliveries, 1)], deadline);
}

pub fn failed_page(deadline: &Deadline) {
    publish(None, &[(Metric::FailedDeliveries, 1), (Metric::FailedPages, 1)], deadline);
}

fn line(stack: &str, queue: Option<&QueueName>, values: &[(Metric, u64)], now: Timestamp) -> Value {
    let mut line: Map<_, _> =
        values.iter().map(|(metric, value)| (format!("{metric:?}"), json!(value))).collect();
    let define = |(metric, _): &(Metric, u64)| {
        let unit = if *metric == Metric::OldestLetterAge { "Seconds" } else { "Count" };
        json!({"Name": format!("{metric:?}"), "Unit": unit})
    };
    let dimensions = if queue.is_some() { json!([["Stack", "Queue"]]) } else { json!([["Stack"]]) };
    let directive = json!({
        "Namespace": NAMESPACE,
        "Dimensions": dimensions,
        "Metrics": values.iter().map(define).collect::<Vec<_>>(),
    });
    line.insert(
        "_aws".to_owned(),
        json!({"Timestamp": now.as_millisecond(), "CloudWatchMetrics": [directive]}),
    );
    line.insert("Stack".to_owned(), json!(stack));
    line.extend(queue.map(|queue| ("Queue".to_owned(), json!(queue))));
    line.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_in_the_embedded_format() {
        let written = line(
            "shop",
            Some(&"dlq".parse().unwrap()),
            &[(Metric::OpenLetters, 3)],
            Timestamp::from_second(7).unwrap(),
        );
        let directive = json!({
            "Namespace": NAMESPACE,
            "Dimensions": [["Stack", "Queue"]],
            "Metrics": [{"Name": "OpenLetters", "Unit": "Count"}],
        });
        assert_eq!(
            written,
            json!({
                "_aws": {"Timestamp": 7000, "CloudWatchMetrics": [directive]},
                "Stack": "shop",
                "Queue": "dlq",
                "OpenLetters": 3,
            })
        );
    }
}
