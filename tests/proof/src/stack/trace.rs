//! What one process really did and suffered, as seen from the services' side.

use std::{collections::BTreeSet, ops::Range};

use bytes::Bytes;
use dlo_model::{
    IncidentId, Mode,
    ledger::{Action, Waves},
};
use jiff::Timestamp;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Role {
    Sweep(Mode),
    Ticket,
    Chat,
    Person(Errand),
    Rebuild,
    Eraser(Erasure),
    /// A person's command that handles no letter, or the simulation's own look at the bucket.
    #[default]
    Onlooker,
    /// Everything that the released version did before the story began.
    Release,
}

/// What a person asked `dlo` to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Errand {
    pub incident: IncidentId,
    /// The kind of that incident's letters. A catch-all incident has none.
    pub kind: Option<String>,
    /// Letters a second. A discard has none.
    pub rate: Option<u16>,
    pub waves: Waves,
    /// It also takes letters that have left the queue.
    pub is_from_archive: bool,
    /// The person reads the plan, and the queue is free meanwhile.
    pub is_asked_first: bool,
    pub limit: Option<u64>,
}

impl Errand {
    /// `dlo redrive --incident ID --yes`, with the defaults.
    pub fn redrive(incident: IncidentId) -> Self {
        Self {
            incident,
            kind: None,
            rate: Some(50),
            waves: Waves::WaitInFull,
            is_from_archive: false,
            is_asked_first: false,
            limit: None,
        }
    }
}

/// Whose letters a person asked `dlo erase` for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Erasure {
    /// A regular expression.
    Text(String),
    MessageId(String),
}

/// Every time is by the fake's clock, which is the right one.
#[derive(Clone, Default)]
pub struct Trace {
    pub role: Role,
    pub started_at: Timestamp,
    pub requests: u64,

    pub has_died: bool,
    /// When it was frozen, or waited for a call that was slower than a lease.
    pub stalls: Vec<Range<Timestamp>>,
    pub has_had_write_fail: bool,
    /// When a fault last struck one of its calls on the journal.
    pub journal_failed_at: Option<Timestamp>,

    /// Message ids.
    pub received: BTreeSet<String>,
    pub deleted: Vec<(String, Timestamp)>,
    /// What the source queue took from it.
    pub sent: Vec<Sent>,
    pub segments: Vec<SegmentPut>,
    /// The segments that an erasure wrote again.
    pub rewrites: Vec<SegmentPut>,
    /// The keys of everything else that it stored in the ledger.
    pub ledger_keys: BTreeSet<String>,
    pub journal: Vec<JournalEntry>,
    pub largest_counts_bytes: usize,
}

#[derive(Clone)]
pub struct Sent {
    /// The letter that it is a copy of. The release's letters have no stamp to tell that by.
    pub original: Option<String>,
    pub copy: String,
    pub body: String,
    pub began_at: Timestamp,
    /// Whether this process had its job's lease when the call began.
    pub was_leased: bool,
    pub was_reply_lost: bool,
}

#[derive(Clone)]
pub struct SegmentPut {
    pub key: String,
    pub bytes: Bytes,
    pub at: Timestamp,
}

#[derive(Clone)]
pub struct JournalEntry {
    pub key: String,
    pub action: Action,
    pub at: Timestamp,
}

impl Trace {
    pub fn was_stalled_between(&self, first: Timestamp, last: Timestamp) -> bool {
        self.stalls.iter().any(|stall| stall.start <= last && first < stall.end)
    }

    /// Whether anything happened that can come between a segment and its commit.
    pub fn may_have_missed_a_commit(&self) -> bool {
        self.has_died || self.has_had_write_fail || !self.stalls.is_empty()
    }
}
