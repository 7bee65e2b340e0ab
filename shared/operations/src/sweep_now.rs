//! Having a stack's own function sweep a queue, so that its role and its settings are what is used.

use std::time::Duration;

use aws_config::{retry::RetryConfig, timeout::TimeoutConfig};
use aws_sdk_lambda::{Client, primitives::Blob};
use dlo_model::{QueueName, event::Nudge, ledger::Reason};
use dlo_runtime::aws::AwsError;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{OperationError, Stack};

/// A little more than the function's own timeout.
const LONGEST_SWEEP: Duration = Duration::from_secs(270);
const PAUSE: Duration = Duration::from_secs(3);

/// Just after a deploy the first sweep may have the queue, and be too far on to see a new letter.
pub async fn sweep_now(
    lambda: &Client,
    stack: &Stack,
    queue: &QueueName,
) -> Result<(), OperationError> {
    loop {
        let answer = invoke(lambda, stack, queue).await?;
        if let Some(why) = failure(&answer, stack.parameter("Architecture")) {
            return Err(OperationError::SweepFailed { function: stack.archiver.clone(), why });
        }
        if reason(&answer) != Some(Reason::AnotherSweep) {
            return Ok(());
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn invoke(lambda: &Client, stack: &Stack, queue: &QueueName) -> Result<Value, AwsError> {
    let timeouts = TimeoutConfig::builder()
        .operation_timeout(LONGEST_SWEEP)
        .operation_attempt_timeout(LONGEST_SWEEP);
    let patient = aws_sdk_lambda::Config::builder()
        .timeout_config(timeouts.build())
        .retry_config(RetryConfig::disabled());
    let event = json!(Nudge { nudge: queue.clone() }).to_string();
    let request = lambda.invoke().function_name(&stack.archiver).payload(Blob::new(event));
    let reply = request.customize().config_override(patient).send().await;
    let reply = reply.map_err(AwsError::of("lambda:InvokeFunction"))?;
    let answer = reply.payload().and_then(|it| serde_json::from_slice(it.as_ref()).ok());
    Ok(answer.unwrap_or_default())
}

fn reason(answer: &Value) -> Option<Reason> {
    Reason::deserialize(&answer["queues"][0]["reason"]).ok()
}

fn failure(answer: &Value, architecture: &str) -> Option<String> {
    if answer["errorType"] == "Runtime.InvalidEntrypoint" {
        return Some(format!(
            "its code was not built for {architecture}; deploy that architecture's bundle, or give Architecture={architecture} to `sam build` too"
        ));
    }
    let has_failed = reason(answer).is_some_and(Reason::is_failure);
    let why = if has_failed { &answer["queues"][0]["detail"] } else { &answer["errorMessage"] };
    why.as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_function_or_a_sweep_that_failed_is_a_failure() {
        let why = |answer| failure(&answer, "arm64");
        let cannot_start = json!({"errorType": "Runtime.InvalidEntrypoint", "errorMessage": "x"});
        assert!(why(cannot_start).unwrap().contains("Architecture=arm64"));
        let denied = json!({"queues": [{"reason": "queue_forbidden", "detail": "denied"}]});
        assert_eq!(why(denied).as_deref(), Some("denied"));
        assert_eq!(why(json!({"queues": [{"reason": "out_of_time", "detail": "late"}]})), None);
    }
}
