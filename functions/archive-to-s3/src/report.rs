//! What an invocation answers.

use dlo_model::QueueName;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub queues: Vec<dlo_sweep::Report>,
    /// Queues that other invocations will sweep.
    pub handed_out: Vec<QueueName>,
    /// Why there may be watched queues that were not found.
    pub error: Option<String>,
    /// Mistakes in the configuration that did not stop the sweep.
    pub ignored_settings: Vec<String>,
}
