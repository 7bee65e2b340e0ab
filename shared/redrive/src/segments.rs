//! Which segments have a selection's letters, from as little of the index as will tell.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use dlo_model::ledger::{IndexEntry, PageSummary, SegmentName, Snapshot, Status};
use dlo_store::{IndexReader, StoreError};

use crate::Selection;

/// What the index says of the segments.
#[derive(Default)]
pub struct Segments {
    pub indexed: BTreeSet<SegmentName>,
    pub with_match: BTreeSet<SegmentName>,
    pub with_open_match: BTreeSet<SegmentName>,
    pub erased: BTreeMap<String, IndexEntry>,
}

impl Segments {
    /// Reads pages until it has seen each message id. The letters that a person names are mostly
    /// open and recent, so such pages come first. Of two entries for a letter, the newer is in use.
    pub async fn find_named(
        &mut self,
        index: &mut IndexReader,
        selection: &mut Selection,
    ) -> Result<(), StoreError> {
        let pages = index.snapshot.pages.values();
        let with_open: BTreeSet<_> =
            pages.filter(|page| !page.open.is_empty()).map(|page| page.name.clone()).collect();
        // The selection may have met some of them in another queue, and this one can have them too.
        let mut unseen = selection.message_ids().clone();
        let visit = |page: &[IndexEntry]| self.note_named(page, &mut unseen, selection);
        index.scan_newest_first(|page| !page.open.is_empty(), visit).await?;
        if selection.has_unmet_ids() {
            let visit = |page: &[IndexEntry]| self.note_named(page, &mut unseen, selection);
            index.scan_newest_first(|page| !with_open.contains(&page.name), visit).await?;
        }
        Ok(())
    }

    fn note_named(
        &mut self,
        page: &[IndexEntry],
        unseen: &mut BTreeSet<String>,
        selection: &mut Selection,
    ) -> ControlFlow<()> {
        for entry in page {
            self.note(entry, selection);
            unseen.remove(&entry.message_id.to_ascii_lowercase());
        }
        let is_done = unseen.is_empty() && !selection.has_unmet_ids();
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Notes the segments of each page whose summary says enough, and returns those pages' names.
    pub fn note_summaries(
        &mut self,
        snapshot: &Snapshot,
        selection: &Selection,
        listed: &[SegmentName],
    ) -> BTreeSet<String> {
        let mut noted = BTreeSet::new();
        for page in snapshot.pages.values() {
            let Some(segments) = page.segments_among(listed) else { continue };
            // A segment whose letters are all erased must not be read, and only its page shows it.
            if selection.takes_every_entry() && page.erased == 0 {
                self.with_match.extend(segments.iter().cloned());
            } else if selection.has_unmet_ids() || selection.may_match_on(page, &snapshot.counts) {
                continue;
            }
            self.indexed.extend(segments.iter().cloned());
            noted.insert(page.name.clone());
        }
        noted
    }

    pub async fn scan(
        &mut self,
        index: &mut IndexReader,
        selection: &mut Selection,
        wanted: impl Fn(&PageSummary) -> bool,
    ) -> Result<(), StoreError> {
        index.scan(wanted, |entry| self.note(entry, selection)).await
    }

    fn note(&mut self, entry: &IndexEntry, selection: &mut Selection) {
        selection.note_met(entry);
        self.indexed.insert(entry.segment.clone());
        if !selection.matches_entry(entry) {
            return;
        }
        if !entry.is_erased() {
            self.with_match.insert(entry.segment.clone());
        } else if selection.lists_erased() {
            self.erased.insert(entry.message_id.clone(), entry.clone());
        }
        if entry.status == Status::Open {
            self.with_open_match.insert(entry.segment.clone());
        }
    }
}
