//! What people did with `dlo`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Approval, IndexEntry, JobEnding, JobId, SegmentName};
use crate::IncidentId;

/// One entry of a queue's journal. It is written once, before the counts are changed to match.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Action {
    pub v: u32,
    pub by: String,
    pub at: Timestamp,
    /// The job that it is part of. Mutes, managed moves and version 1 have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    /// Version 1 calls it `deed`.
    #[serde(alias = "deed")]
    pub kind: ActionKind,
}

impl Action {
    pub const VERSION: u32 = 2;

    pub fn letters(&self) -> &[HandledLetter] {
        match &self.kind {
            ActionKind::Letters(letters) => letters,
            _ => &[],
        }
    }

    pub fn erased(&self) -> &[HandledLetter] {
        match &self.kind {
            ActionKind::Erase(letters) => letters,
            _ => &[],
        }
    }

    pub fn handled_or_erased(&self) -> impl Iterator<Item = &HandledLetter> {
        self.letters().iter().chain(self.erased())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Letters(Vec<HandledLetter>),
    Mute {
        incident: IncidentId,
        until: Option<Timestamp>,
        per_hour: u64,
    },
    Unmute {
        incident: IncidentId,
    },
    Approve(Box<Approval>),
    /// This wave of the job has been sent in full. The first is number 1.
    WatchWave(u32),
    /// So many of the job's waves have passed, by the evidence or on a person's word.
    PassWaves(u32),
    /// The job's runner is asked to stop.
    Cancel,
    End(JobEnding),
    /// It is written before anything is removed, and says nothing of how the letters were chosen.
    Erase(Vec<HandledLetter>),
    /// Nothing is left in the bucket of the letters that were erased up to this entry.
    PurgeThrough(u64),
}

/// A letter that was redriven, discarded or erased.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HandledLetter {
    pub message_id: String,
    /// It leads to the letter's page of the index. Version 1 has none.
    pub segment: Option<SegmentName>,
    pub incident: IncidentId,
    pub sent_at: Timestamp,
    /// The destination's name. Null for a discard.
    pub redriven_to: Option<String>,
    /// The id that SQS gave the copy, or that Lambda gave the invocation.
    pub sent_as: Option<String>,
}

impl HandledLetter {
    /// As a discard or an erasure.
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
