//! What an invocation returns.

use dlo_lambda::Retries;
use dlo_model::{IncidentId, QueueName};
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub queues: Vec<QueueReport>,
    #[serde(flatten)]
    pub retries: Retries,
}

#[derive(Debug, Serialize)]
pub struct QueueReport {
    pub queue: QueueName,
    pub done: Vec<Done>,
    /// Why something that is due was not done.
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Done {
    pub incident: IncidentId,
    pub action: &'static str,
    pub ticket: String,
}
