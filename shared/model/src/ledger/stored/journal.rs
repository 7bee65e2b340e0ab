//! What people did with `dlo`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{IndexEntry, SegmentName};
use crate::{IncidentId, QueueName};

/// One entry of a queue's journal. It is written once, before the counts are changed to match.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Action {
    pub v: u32,
    pub by: String,
    pub at: Timestamp,
    /// Version 1 calls it `deed`.
    #[serde(alias = "deed")]
    pub kind: ActionKind,
}

impl Action {
    pub const VERSION: u32 = 2;

    pub fn letters(&self) -> &[HandledLetter] {
        match &self.kind {
            ActionKind::Letters(letters) => letters,
            ActionKind::Mute { .. } | ActionKind::Unmute { .. } => &[],
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Letters(Vec<HandledLetter>),
    Mute { incident: IncidentId, until: Option<Timestamp>, per_hour: u64 },
    Unmute { incident: IncidentId },
}

/// A letter that was redriven or discarded.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HandledLetter {
    pub message_id: String,
    /// It leads to the letter's page of the index. Version 1 has none.
    pub segment: Option<SegmentName>,
    pub incident: IncidentId,
    pub sent_at: Timestamp,
    /// Null for a discard.
    pub redriven_to: Option<QueueName>,
    /// The id that SQS gave the copy.
    pub sent_as: Option<String>,
}

impl HandledLetter {
    /// As a discard.
    pub fn of(entry: &IndexEntry) -> Self {
        Self {
            message_id: entry.message_id.clone(),
            segment: Some(entry.segment.clone()),
            incident: entry.incident_id,
            sent_at: entry.sent_at,
            redriven_to: None,
            sent_as: None,
        }
    }
}
