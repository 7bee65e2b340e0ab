//! What people did with `dlo`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{IncidentId, QueueName, Record, Safe};

/// One entry of a queue's journal. It is written once, before the counts are changed to match.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Action {
    pub v: u32,
    pub by: String,
    pub at: Timestamp,
    pub deed: Deed,
}

impl Action {
    pub const VERSION: u32 = 1;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Letters(Vec<Handled>),
    Mute { incident: IncidentId, until: Option<Timestamp>, per_hour: u64 },
    Unmute { incident: IncidentId },
}

/// A letter that was redriven or discarded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Handled {
    pub message_id: String,
    pub incident: IncidentId,
    pub sent_at: Timestamp,
    /// False for one that had left, aged or been discarded.
    pub was_open: bool,
    /// Null for a discard.
    pub redriven_to: Option<QueueName>,
    /// The id that SQS gave the copy.
    pub sent_as: Option<String>,
}

impl Handled {
    /// As a discard.
    pub fn of(record: &Record<'_>, was_open: bool) -> Self {
        Self {
            message_id: record.message_id.to_string(),
            incident: record.incident_id,
            sent_at: record.sent_at,
            was_open,
            redriven_to: None,
            sent_as: None,
        }
    }
}

/// One run of `dlo redrive` or `dlo discard`, as it touched one incident.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handling {
    pub by: String,
    pub at: Timestamp,
    pub letters: u64,
    /// Null for a discard.
    pub redriven_to: Option<QueueName>,
    /// It is news only once it has ended.
    pub is_under_way: bool,
}

impl Handling {
    pub(crate) fn shown_by(&self) -> Safe {
        Safe::identity(&self.by)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mute {
    pub by: String,
    pub at: Timestamp,
    pub until: Option<Timestamp>,
    /// The incident's busiest hour when it was muted. Ten times this breaks the silence.
    pub per_hour: u64,
}
