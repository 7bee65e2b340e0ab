//! What an invocation returns.

use dlo_lambda::Retries;
use dlo_model::QueueName;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub posted: u64,
    pub errors: Vec<Undelivered>,
    #[serde(flatten)]
    pub retries: Retries,
}

#[derive(Debug, Serialize)]
pub struct Undelivered {
    /// Null for an alarm.
    pub queue: Option<QueueName>,
    pub error: String,
}
