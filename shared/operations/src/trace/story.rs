//! One letter's story. Its JSON is that of `dlo trace --json`, and holds none of the letter's values.

use dlo_model::{
    IncidentId, QueueArn,
    ledger::{CauseSource, JobId, Status},
};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Serialize)]
pub struct Story {
    /// The profile and Region, when several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub queue_arn: QueueArn,
    /// That of its first attempt.
    pub message_id: String,
    /// In the order in which they happened. Clocks differ, so their times may not be.
    pub events: Vec<Event>,
    /// That of its newest attempt.
    pub status: Status,
    /// False once the dead-letter queue is known to be rid of it.
    pub may_be_in_queue: bool,
    /// For an erased letter, that the search still met its text.
    pub is_still_archived: bool,
}

#[derive(Serialize)]
pub struct Event {
    /// Nothing, if a migration or a rebuild found no record of when.
    pub at: Option<Timestamp>,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Happening {
    Sent {
        source_queue_arn: Option<String>,
    },
    /// SQS does not record when it dead-letters a message, so the time is when a sweep archived it.
    DeadLettered {
        message_id: String,
    },
    /// A redriven copy was dead-lettered, and archived at that time.
    Returned {
        message_id: String,
    },
    Cause {
        incident_id: IncidentId,
        /// Masked. Nothing, if the incident has left the ledger.
        title: Option<String>,
        cause: CauseSource,
        ticket: Option<String>,
    },
    /// It is known to have been sent, and not known to have been processed.
    Redriven {
        by: Option<String>,
        to: Option<String>,
        job: Option<JobId>,
        sent_as: Option<String>,
        /// The paths that an edit changed. It is empty if they are not known.
        edited: Option<Vec<String>>,
    },
    Discarded {
        by: Option<String>,
    },
    Left,
    Aged,
    Erased {
        by: Option<String>,
    },
}
