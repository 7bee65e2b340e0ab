//! What an invocation returns.

use dlo_lambda::Retries;
use dlo_model::QueueName;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub posted: u64,
    /// How many alerts were triggered, and how many resolved.
    pub paged: u64,
    pub resolved: u64,
    pub errors: Vec<Undelivered>,
    #[serde(flatten)]
    pub retries: Retries,
}

#[derive(Debug, Serialize)]
pub struct Undelivered {
    /// Null for what is about no queue, such as an alarm.
    pub queue: Option<QueueName>,
    pub error: String,
}
