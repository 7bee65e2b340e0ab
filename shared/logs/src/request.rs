//! What a search is asked to find, and what it may spend.

use dlo_model::ledger::SourceSettings;
use dlo_runtime::Deadline;
use jiff::{SignedDuration, Timestamp};

/// The Lambda function that reads a source queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LambdaConsumer {
    pub name: String,
    pub log_group: String,
    pub deployed_at: Option<Timestamp>,
    pub timeout: SignedDuration,
    pub batching_window: SignedDuration,
    pub batch_size: u32,
    pub reports_item_failures: bool,
}

/// Several searches can share one, each leaving the rest to the next.
#[derive(Debug)]
pub struct Budget {
    /// The calls to Logs that are left. A retry is a call.
    pub calls: u32,
    pub deadline: Deadline,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub group: &'a str,
    pub letters: &'a [Wanted],
    pub source: Option<SourceSettings>,
    pub consumer: Option<&'a LambdaConsumer>,
}

/// A letter whose cause is wanted. Has no `Debug`, because it holds values from the payload.
#[derive(Clone)]
pub struct Wanted {
    pub message_id: String,
    /// The id that a framework gave the task or job.
    pub job_id: Option<String>,
    /// These are never sent to AWS.
    pub payload_ids: Vec<String>,
    pub sent_at: Timestamp,
    pub first_received_at: Option<Timestamp>,
    pub archived_at: Timestamp,
    pub is_fifo: bool,
}
