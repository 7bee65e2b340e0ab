//! What an invocation was asked to do, and how it says what it could not.

use std::collections::BTreeSet;

use dlo_model::{QueueName, QueueRef, event::Event};
use lambda_runtime::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One thing that an invocation was asked to do.
#[derive(Debug, Clone)]
pub struct Task {
    pub event: Event,
    /// Set when it came from SQS, which will bring it again if it is reported as failed.
    pub message_id: Option<String>,
}

/// An invocation that failed as a whole, with a stable `errorType`.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    BadEvent(&'static str),
    /// So that Lambda retries an event that SQS will not.
    #[error("{0}")]
    NotDelivered(String),
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Self {
        let error_type = match failure {
            Failure::BadEvent(_) => "BadEvent",
            Failure::NotDelivered(_) => "NotDelivered",
        };
        Self { error_type: error_type.to_owned(), error_message: failure.to_string() }
    }
}

/// The SQS messages to bring again, in the form that Lambda reads from a report.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Retries {
    batch_item_failures: Vec<Retry>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Retry {
    item_identifier: String,
}

/// The two fields that are needed. `aws_lambda_events` has them all, and is slow to compile.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SqsMessage {
    message_id: String,
    body: Option<String>,
}

impl Retries {
    pub fn add(&mut self, task: &Task) {
        if let Some(id) = &task.message_id
            && self.batch_item_failures.iter().all(|retry| retry.item_identifier != *id)
        {
            self.batch_item_failures.push(Retry { item_identifier: id.clone() });
        }
    }

    /// Adds every nudge about `queue`.
    pub fn add_nudges(&mut self, tasks: &[Task], queue: &QueueName) {
        let is_about = |task: &&Task| matches!(&task.event, Event::Nudge(about) if about == queue);
        tasks.iter().filter(is_about).for_each(|task| self.add(task));
    }
}

/// The queues whose ledgers `tasks` ask to have looked at, each once. With none `watched` by name,
/// "every queue" is every one that `swept` finds.
pub async fn nudged<E: std::fmt::Display>(
    tasks: &[Task],
    watched: &[QueueRef],
    swept: impl Future<Output = Result<Vec<QueueName>, E>>,
) -> Result<BTreeSet<QueueName>, Failure> {
    let named = |task: &Task| {
        if let Event::Nudge(queue) = &task.event { Some(queue.clone()) } else { None }
    };
    let mut queues: BTreeSet<_> = tasks.iter().filter_map(named).collect();
    if tasks.iter().any(|task| matches!(task.event, Event::Everything | Event::Schedule)) {
        queues.extend(watched.iter().map(|it| it.name().clone()));
        if watched.is_empty() {
            queues.extend(swept.await.map_err(|error| Failure::NotDelivered(error.to_string()))?);
        }
    }
    Ok(queues)
}

pub fn tasks(payload: &Value) -> Result<Vec<Task>, Failure> {
    if payload["Records"][0]["eventSource"] != "aws:sqs" {
        let events = Event::all_in(payload).ok_or(Failure::BadEvent(
            "the event is not an alarm's change of state, a schedule or a nudge; \
             send `{}` to do what is due for every watched queue",
        ))?;
        return Ok(events.into_iter().map(|event| Task { event, message_id: None }).collect());
    }
    let messages = Vec::<SqsMessage>::deserialize(&payload["Records"]).map_err(|_| {
        Failure::BadEvent("the event is from SQS, but is not a batch of messages with ids")
    })?;
    let task = |SqsMessage { message_id, body }| Task {
        event: Event::of_body(body.as_deref().unwrap_or_default()),
        message_id: Some(message_id),
    };
    Ok(messages.into_iter().map(task).collect())
}
