//! What is known of each page of the index without reading it, so that a job reads only its own.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CauseSource, IndexEntry, SegmentName, Status};
use crate::IncidentId;

/// A page keeps its number when it is written again under a new name.
pub type PageNumber = u64;
pub type Pages = BTreeMap<PageNumber, PageSummary>;

/// Every page, as of some commit. The counts hold the few changes since.
#[derive(Clone, Serialize, Deserialize)]
pub struct Catalog {
    pub v: u32,
    pub pages: Pages,
}

impl Catalog {
    pub const VERSION: u32 = 2;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageSummary {
    pub name: String,
    pub written_at: Timestamp,
    pub entries: usize,
    /// How many of them are of erased letters, and so have no line in a segment.
    #[serde(default)]
    pub erased: usize,
    pub first_segment: SegmentName,
    pub last_segment: SegmentName,
    /// How many of its letters may be in the queue.
    pub queued: usize,
    /// Highest for the pages whose letters went from the queue last. Other changes leave it alone.
    pub departure_order: u64,
    /// As in [`super::Lookups`].
    pub awaited: usize,
    pub unconfirmed: usize,
    /// The incidents that have open letters here.
    pub open: BTreeMap<IncidentId, OldestOpen>,
    /// When the newest of its letters that have left was sent.
    pub newest_left_sent_at: Option<Timestamp>,
    /// The first and the last time that it had a letter redriven which may still come back.
    pub redriven_between: Option<(Timestamp, Timestamp)>,
}

/// When the oldest open letters were sent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldestOpen {
    pub kept: Option<Timestamp>,
    pub drained: Option<Timestamp>,
}

impl OldestOpen {
    pub(crate) fn include(&mut self, other: Self) {
        self.kept = self.kept.into_iter().chain(other.kept).min();
        self.drained = self.drained.into_iter().chain(other.drained).min();
    }
}

impl PageSummary {
    /// Nothing, if there are no entries.
    pub(crate) fn of(name: String, entries: &[IndexEntry], now: Timestamp) -> Option<Self> {
        let with_status = |status| entries.iter().filter(move |entry| entry.status == status);
        let mut open = BTreeMap::<_, OldestOpen>::new();
        for entry in with_status(Status::Open) {
            open.entry(entry.incident_id).or_default().include(OldestOpen {
                kept: entry.is_kept().then_some(entry.sent_at),
                drained: entry.is_drained().then_some(entry.sent_at),
            });
        }
        let redriven_at = (entries.iter())
            .filter(|entry| entry.expected_return().is_some())
            .filter_map(|entry| entry.closed_at);
        Some(Self {
            name,
            written_at: now,
            entries: entries.len(),
            erased: entries.iter().filter(|entry| entry.is_erased()).count(),
            first_segment: entries.iter().map(|entry| &entry.segment).min()?.clone(),
            last_segment: entries.iter().map(|entry| &entry.segment).max()?.clone(),
            queued: entries.iter().filter(|entry| entry.may_be_queued()).count(),
            departure_order: 0,
            awaited: entries.iter().filter(|entry| entry.cause == CauseSource::Awaited).count(),
            unconfirmed: entries.iter().filter(|entry| entry.is_unconfirmed()).count(),
            open,
            newest_left_sent_at: with_status(Status::Left).map(|entry| entry.sent_at).max(),
            redriven_between: redriven_at.clone().min().zip(redriven_at.max()),
        })
    }

    /// How many of its letters have gone from the queue.
    pub fn gone(&self) -> usize {
        self.entries.saturating_sub(self.queued)
    }

    /// Whether the page can have entries for this segment.
    pub fn covers(&self, segment: &SegmentName) -> bool {
        (&self.first_segment..=&self.last_segment).contains(&segment)
    }
}
