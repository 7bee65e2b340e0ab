//! What is known of each page of the index without reading it, so that a job reads only its own.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{CauseSource, IndexEntry, SegmentName, Status};
use crate::{IncidentId, ledger::keys};

/// The latest summaries are part of the counts, which must stay small.
const CLOSED_INCIDENTS_LISTED: usize = 32;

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
    /// The incidents that have only closed letters here, unless they are many or the summary is old.
    #[serde(default)]
    pub closed: Option<BTreeSet<IncidentId>>,
    /// Stands for the names of its segments, which can be thousands. An older summary has none.
    #[serde(default)]
    pub segments_digest: Option<u32>,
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
        let incidents = entries.iter().map(|entry| entry.incident_id);
        let closed: BTreeSet<_> = incidents.filter(|id| !open.contains_key(id)).collect();
        let segments: BTreeSet<_> = entries.iter().map(|entry| &entry.segment).collect();
        Some(Self {
            name,
            written_at: now,
            entries: entries.len(),
            erased: entries.iter().filter(|entry| entry.is_erased()).count(),
            first_segment: (*segments.first()?).clone(),
            last_segment: (*segments.last()?).clone(),
            queued: entries.iter().filter(|entry| entry.may_be_queued()).count(),
            departure_order: 0,
            awaited: entries.iter().filter(|entry| entry.cause == CauseSource::Awaited).count(),
            unconfirmed: entries.iter().filter(|entry| entry.is_unconfirmed()).count(),
            open,
            closed: Some(closed).filter(|closed| closed.len() <= CLOSED_INCIDENTS_LISTED),
            segments_digest: Some(digest_of(segments)),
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

    /// Whether it can have a letter, open or closed, of one of these incidents.
    pub fn may_have_any(&self, incidents: &BTreeSet<IncidentId>) -> bool {
        self.open.keys().any(|id| incidents.contains(id))
            || self.closed.as_ref().is_none_or(|closed| !closed.is_disjoint(incidents))
    }

    /// Its segments, if they are exactly those that it covers of `listed`, which is sorted.
    /// Otherwise a segment is lost, uncommitted or on another page, or the summary is an older one.
    pub fn segments_among<'s>(&self, listed: &'s [SegmentName]) -> Option<&'s [SegmentName]> {
        let start = listed.partition_point(|name| *name < self.first_segment);
        let end = listed.partition_point(|name| *name <= self.last_segment);
        listed.get(start..end).filter(|covered| Some(digest_of(*covered)) == self.segments_digest)
    }

    pub(crate) fn was_written_before(&self, revision: u64) -> bool {
        keys::revision_in(&self.name).is_some_and(|own| own < revision)
    }
}

fn digest_of<'s>(sorted: impl IntoIterator<Item = &'s SegmentName>) -> u32 {
    let mut digest = Sha256::new();
    sorted.into_iter().for_each(|name| digest.update(name.to_string()));
    let bytes = digest.finalize();
    u32::from_be_bytes(std::array::from_fn(|index| bytes[index]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::NOW;

    fn names(text: &str) -> Vec<SegmentName> {
        text.split(' ').map(|name| name.to_owned().into()).collect()
    }

    fn incident(digit: char) -> IncidentId {
        digit.to_string().repeat(10).parse().unwrap()
    }

    /// Letters in the segments `b`, `d` and `f`. Those of incident 1 are closed.
    fn summary() -> PageSummary {
        let open = |segment| IndexEntry::new("id", segment, incident('2'), NOW);
        let mut entries: Vec<_> = names("d b f d").into_iter().map(open).collect();
        (entries[0].incident_id, entries[0].status) = (incident('1'), Status::Discarded);
        PageSummary::of(String::new(), &entries, NOW).unwrap()
    }

    #[test]
    fn a_listing_gives_a_pages_segments_only_if_none_is_lost_or_uncommitted() {
        let of = |listed| summary().segments_among(&names(listed)).map(<[_]>::to_vec);
        assert_eq!(of("a b d f g"), Some(names("b d f")));
        assert_eq!(["b f", "b c d f", "b c f", "a"].map(of), [None, None, None, None]);
    }

    #[test]
    fn an_older_summary_rules_nothing_out() {
        let may_have = |page: &PageSummary| {
            ['1', '2', '3'].map(|id| page.may_have_any(&[incident(id)].into()))
        };
        assert_eq!(may_have(&summary()), [true, true, false]);

        let mut json = serde_json::to_value(summary()).unwrap();
        json.as_object_mut().unwrap().retain(|key, _| key != "closed" && key != "segments_digest");
        let older = serde_json::from_value(json).unwrap();
        assert_eq!(may_have(&older), [true; 3]);
        assert_eq!(older.segments_among(&names("b d f")), None);
    }
}
