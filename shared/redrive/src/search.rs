//! Reading the letters that a selection takes. The index says which segments are worth reading.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{
    HOUR, Moment,
    ledger::{Counts, DRAINED_OPEN_FOR, Incident, IndexEntry, PageSummary, SegmentName, keys},
};
use dlo_store::{ArchivedLetter, IndexReader, LetterReader, Loss, Store, StoreError};
use jiff::Timestamp;

use crate::{Selection, segments::Segments};

/// One queue's matching letters, in the order in which they were archived.
pub struct Search {
    letters: LetterReader,
    /// The erased letters that were asked for by id or by status. Only their entries are left.
    pub erased: BTreeMap<String, IndexEntry>,
}

impl Search {
    /// In the whole archive.
    pub async fn everywhere(
        store: &Store,
        mut index: IndexReader,
        selection: &mut Selection,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let mut segments = Segments::default();
        if selection.names_letters() {
            segments.find_named(&mut index, selection).await?;
            if !selection.has_unmet_ids() {
                return Ok(Self {
                    erased: segments.erased,
                    ..Self::of(index, segments.with_match, now)
                });
            }
        }
        let days = selection.days(&index.snapshot.counts);
        let mut listed = store.segments(index.snapshot.counts.queue_arn.name(), days).await?;
        if !selection.names_letters() {
            let first_day = days.first.map(keys::day);
            let noted = segments.note_summaries(&index.snapshot, selection, &listed);
            let must_be_read = |page: &PageSummary| {
                Some(&page.last_segment) >= first_day.as_ref() && !noted.contains(&page.name)
            };
            segments.scan(&mut index, selection, must_be_read).await?;
        }

        // A segment that is not in the index was never committed, and can have a match too.
        listed
            .retain(|name| segments.with_match.contains(name) || !segments.indexed.contains(name));
        // One that is not listed is a loss, unless it is old enough to have expired unmissed.
        let recent = keys::day(now.plus(-DRAINED_OPEN_FOR));
        segments.with_match.retain(|name| *name >= recent || selection.names_letters());
        segments.with_open_match.extend(listed.into_iter().chain(segments.with_match));
        Ok(Self { erased: segments.erased, ..Self::of(index, segments.with_open_match, now) })
    }

    /// Among open letters, and the closed ones that share their segments.
    pub(crate) async fn among_open(
        mut index: IndexReader,
        selection: &mut Selection,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let incidents = selection.incidents().clone();
        let has_open = |page: &PageSummary| {
            page.open.keys().any(|id| incidents.is_empty() || incidents.contains(id))
        };
        let mut segments = Segments::default();
        segments.scan(&mut index, selection, has_open).await?;
        Ok(Self::of(index, segments.with_open_match, now))
    }

    /// Among the letters that are no older than the oldest open one, whatever their status.
    pub(crate) async fn among_recent(
        mut index: IndexReader,
        selection: &mut Selection,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let counts = &index.snapshot.counts;
        let first_day = selection.days(counts).first.max(start_of_open(counts)).map(keys::day);
        let incidents = selection.incidents().clone();
        let may_match = |page: &PageSummary| {
            Some(&page.last_segment) >= first_day.as_ref()
                && (incidents.is_empty() || page.may_have_any(&incidents))
        };
        let mut segments = Segments::default();
        segments.scan(&mut index, selection, may_match).await?;
        segments.with_match.retain(|name| Some(name) >= first_day.as_ref());
        segments.with_match.append(&mut segments.with_open_match);
        Ok(Self::of(index, segments.with_match, now))
    }

    fn of(index: IndexReader, segments: BTreeSet<SegmentName>, now: Timestamp) -> Self {
        Self {
            letters: LetterReader::new(index, Vec::from_iter(segments), now),
            erased: BTreeMap::new(),
        }
    }

    pub async fn next(
        &mut self,
        selection: &mut Selection,
    ) -> Result<Option<ArchivedLetter>, StoreError> {
        while let Some(letter) = self.letters.next().await? {
            selection.note_met(&letter.entry);
            if selection.matches(&letter.entry, &letter.record) {
                return Ok(Some(letter));
            }
        }
        Ok(None)
    }

    /// The segments that could not be read whole, so far.
    pub fn losses(&self) -> &[Loss] {
        self.letters.losses()
    }

    /// The letters of those segments that may have matched. For after the last letter.
    pub async fn unreadable(
        &mut self,
        selection: &Selection,
    ) -> Result<Vec<IndexEntry>, StoreError> {
        let mut entries = self.letters.unreadable().await?;
        entries.retain(|entry| selection.matches_entry(entry));
        Ok(entries)
    }
}

/// No open letter was archived before this. With none open, it is just before the last letter came.
fn start_of_open(counts: &Counts) -> Option<Timestamp> {
    let oldest = counts.incidents.values().filter_map(Incident::oldest_open_sent_at).min();
    let latest = counts.incidents.values().map(|incident| incident.last_archived_at).max();
    oldest.or(latest).map(|at| at.plus(-HOUR))
}
