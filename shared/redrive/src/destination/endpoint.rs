//! Something that letters can be sent to.

use dlo_model::{QueueFacts, Record, origin::BusEvent};
use dlo_queue::Queue;
use serde::de::IgnoredAny;

use super::functions::Function;
use crate::check;

/// For an asynchronous invocation.
const EVENT_MAX_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Destination(pub(super) Endpoint);

/// A topic or a bus is a destination only when a person names it.
#[derive(Clone)]
pub enum Endpoint {
    Queue { queue: Queue, facts: QueueFacts },
    Function(Function),
    Topic { client: aws_sdk_sns::Client, arn: String },
    Bus { client: aws_sdk_eventbridge::Client, arn: String },
}

impl Destination {
    pub fn arn(&self) -> &str {
        match &self.0 {
            Endpoint::Queue { facts, .. } => facts.arn.as_str(),
            Endpoint::Function(Function { arn, .. })
            | Endpoint::Topic { arn, .. }
            | Endpoint::Bus { arn, .. } => arn,
        }
    }

    /// For tickets and chat.
    pub fn name(&self) -> String {
        match &self.0 {
            Endpoint::Function(function) => function.name.clone(),
            _ => self.arn().rsplit(':').next().unwrap_or_default().to_owned(),
        }
    }

    pub(super) fn is_fifo(&self) -> bool {
        let is_fifo = self.arn().rsplit_once('.').is_some_and(|(_, suffix)| suffix == "fifo");
        is_fifo && matches!(self.0, Endpoint::Queue { .. } | Endpoint::Topic { .. })
    }

    /// Why it would not take `message`, which is a letter in the form that it is sent in.
    pub(super) fn objection_to(&self, message: &Record<'_>) -> Option<&'static str> {
        match &self.0 {
            Endpoint::Queue { facts, .. } => check::unfit(message, facts),
            Endpoint::Function(_) if message.body.len() > EVENT_MAX_BYTES => {
                Some("it is larger than the 1 MiB that Lambda takes; choose a queue with --to")
            }
            Endpoint::Function(_) => serde_json::from_str::<IgnoredAny>(&message.body)
                .is_err()
                .then_some("a function takes only JSON; edit it with --file, or choose a queue"),
            Endpoint::Topic { .. } => (self.is_fifo() && check::group(message).is_none())
                .then_some("it has no group id, which a FIFO topic needs"),
            Endpoint::Bus { .. } => match BusEvent::parse(&message.body) {
                None => Some("it is not an EventBridge event; choose a queue or a function"),
                Some(event) => event.source.starts_with("aws.").then_some(
                    "only AWS may put events with its source; choose a queue or a function",
                ),
            },
        }
    }
}
