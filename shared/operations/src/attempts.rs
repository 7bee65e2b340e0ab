//! Following letters through their redrives and returns, which each give them a new message id.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use dlo_model::ledger::{IndexEntry, PageSummary, Status};
use dlo_store::{IndexReader, StoreError};

/// Entries of one queue's index, by message id.
#[derive(Default)]
pub struct Attempts {
    entries: BTreeMap<String, IndexEntry>,
    /// By the id of an attempt, that of the next.
    next: BTreeMap<String, String>,
}

impl Attempts {
    /// These letters as the index has them now, with all their attempts. One that it does not have
    /// stays as it is given.
    pub async fn of(
        index: &mut IndexReader,
        letters: BTreeMap<String, IndexEntry>,
    ) -> Result<Self, StoreError> {
        let mut attempts = Self::default();
        let is_given = |entry: &IndexEntry| letters.contains_key(&entry.message_id);
        let segments: BTreeSet<_> = letters.values().map(|entry| &entry.segment).collect();
        let is_near = |page: &PageSummary| segments.iter().any(|segment| page.covers(segment));
        attempts.add_from(index, is_near, is_given).await?;
        // A letter may have been met in a second copy or an edit, and its entry be on any page.
        if letters.keys().any(|id| !attempts.contains(id)) {
            attempts.add_from(index, |_| true, is_given).await?;
        }
        for entry in letters.into_values() {
            if !attempts.contains(&entry.message_id) {
                attempts.insert(entry);
            }
        }
        attempts.complete(index).await?;
        Ok(attempts)
    }

    pub fn insert(&mut self, entry: IndexEntry) {
        if let Some(previous) = &entry.previous_attempt {
            self.next.insert(previous.to_string(), entry.message_id.clone());
        }
        self.entries.insert(entry.message_id.clone(), entry);
    }

    pub fn contains(&self, message_id: &str) -> bool {
        self.entries.contains_key(message_id)
    }

    pub fn entries(&self) -> impl Iterator<Item = &IndexEntry> {
        self.entries.values()
    }

    /// Adds the entries of the `wanted` pages that are `chosen`, or are attempts of those.
    pub async fn add_from(
        &mut self,
        index: &mut IndexReader,
        wanted: impl Fn(&PageSummary) -> bool,
        mut is_chosen: impl FnMut(&IndexEntry) -> bool,
    ) -> Result<(), StoreError> {
        let visit = |entry: &IndexEntry| {
            if is_chosen(entry) || self.is_related(entry) {
                self.insert(entry.clone());
            }
        };
        index.scan(wanted, visit).await
    }

    /// Adds the chosen entries of the newest page that has one.
    pub async fn add_newest(
        &mut self,
        index: &mut IndexReader,
        is_chosen: impl Fn(&IndexEntry) -> bool,
    ) -> Result<(), StoreError> {
        let visit = |page: &[IndexEntry]| {
            let mut flow = ControlFlow::Continue(());
            for entry in page.iter().filter(|entry| is_chosen(entry)) {
                self.insert(entry.clone());
                flow = ControlFlow::Break(());
            }
            flow
        };
        index.scan_newest_first(|_| true, visit).await
    }

    /// Adds the earlier and the later attempts that are still missing.
    pub async fn complete(&mut self, index: &mut IndexReader) -> Result<(), StoreError> {
        let mut known = 0;
        // An earlier attempt may have expired, so it also ends when a pass adds nothing.
        while self.entries.len() > known && self.entries().any(|entry| self.lacks_link(entry)) {
            known = self.entries.len();
            self.add_from(index, |_| true, |_| false).await?;
        }
        Ok(())
    }

    /// Each letter's attempts, from its first to its newest.
    pub fn by_letter(&self) -> Vec<Vec<&IndexEntry>> {
        let mut placed = BTreeSet::new();
        let (firsts, others): (Vec<_>, Vec<_>) =
            self.entries().partition(|entry| !self.has_previous(entry));
        // One of the others begins a letter only if two entries claim the same earlier attempt.
        let mut letters = Vec::new();
        for first in firsts.into_iter().chain(others) {
            let later = std::iter::successors(Some(first), |entry| self.after(entry));
            letters.push(
                later.take_while(|entry| placed.insert(&entry.message_id)).collect::<Vec<_>>(),
            );
        }
        letters.retain(|attempts| !attempts.is_empty());
        letters
    }

    fn after(&self, entry: &IndexEntry) -> Option<&IndexEntry> {
        self.entries.get(self.next.get(&entry.message_id)?)
    }

    fn has_previous(&self, entry: &IndexEntry) -> bool {
        entry.previous_attempt.as_deref().is_some_and(|previous| self.contains(previous))
    }

    fn is_related(&self, entry: &IndexEntry) -> bool {
        self.has_previous(entry) || self.next.contains_key(&entry.message_id)
    }

    fn lacks_link(&self, entry: &IndexEntry) -> bool {
        (entry.previous_attempt.is_some() && !self.has_previous(entry))
            || (entry.status == Status::Returned && self.after(entry).is_none())
    }
}
