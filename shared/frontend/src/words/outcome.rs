//! What came of a redrive or a discard, in words.

use dlo_redrive::{CanaryResult, Operation, Outcome, Request, StopReason};

use super::text::letters;

pub fn summary(outcome: &Outcome, request: &Request) -> String {
    let mut lines = vec![match request.operation {
        Operation::Redrive(_) => format!("Sent {}.", letters(outcome.sent)),
        Operation::Discard => format!("Discarded {}.", letters(outcome.discarded)),
    }];
    lines.extend(ending(outcome));
    lines.extend(shortfalls(outcome));
    lines.join("\n")
}

pub fn shortfalls(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    for (why, count) in &outcome.refused {
        lines.push(format!("{} not sent, and left in place: {why}.", letters(*count)));
    }
    let notes = [
        (outcome.already_handled, "left out: someone else handled them after the plan was made"),
        (outcome.in_another_job, "left out: another job has them"),
        (outcome.unreadable, "left out: the archive has lost them"),
        (
            outcome.not_reached,
            "in the queue could not be reached. In a FIFO group, letters that stay block those behind them: `dlo sweep --mode drain` reaches all",
        ),
    ];
    for (count, note) in notes.into_iter().filter(|(count, _)| *count > 0) {
        lines.push(format!("{} {note}.", letters(count)));
    }
    lines.extend(outcome.losses.iter().map(|loss| format!("{loss}.")));
    lines
}

fn ending(outcome: &Outcome) -> Option<String> {
    Some(match (outcome.stopped, outcome.canary) {
        (Some(StopReason::Interrupted), _) => match outcome.job {
            Some(job) => {
                format!("Interrupted, and the job is paused. To carry on: dlo jobs continue {job}")
            }
            None => "Interrupted.".to_owned(),
        },
        (Some(StopReason::Cancelled), _) => "The job was cancelled.".to_owned(),
        (Some(StopReason::ErrorsLogged), _) => {
            "Stopped, because the consumer logged errors for these letters. They may yet come back."
                .to_owned()
        }
        (Some(StopReason::Inconclusive), _) => format!(
            "Wave {} is inconclusive: {}. Check the consumer, then run this with --no-canary.",
            outcome.waves_passed + 1,
            outcome.doubt.unwrap_or_default()
        ),
        (_, Some(CanaryResult::Failed)) => {
            "The canary came back, so the failure is not fixed. Nothing else was sent.".to_owned()
        }
        (_, Some(CanaryResult::Inconclusive(why))) => format!(
            "The canary is inconclusive: {why}. Check the consumer, then run this with --no-canary."
        ),
        (Some(_), _) => format!("Stopped, because {} came back.", letters(outcome.returned)),
        (None, _) if outcome.returned > 0 => format!("{} came back.", letters(outcome.returned)),
        (None, _) => return None,
    })
}
