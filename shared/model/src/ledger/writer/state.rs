//! A ledger in the hands of its lease's holder.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use super::{grouping::Grouping, index::Index, working_set};
use crate::{
    IncidentId, LetterKey,
    ledger::{
        CauseSource, Consumer, Counts, Details, Incident, IndexEntry, PageNumber, PageSummary,
        Pages, ReturnOf, SegmentName, Titles,
    },
};

/// It does no I/O. It says which pages and evidence it needs, and is handed them.
///
/// Every change to a letter's entry goes through `update` or its like, which moves the
/// letter between its incident's counts. So the counts always agree with the index.
pub struct LedgerWriter {
    pub counts: Counts,
    pub details: Details,
    /// As this run has found them, by their source queue's ARN, which may be empty.
    pub consumers: HashMap<String, Consumer>,
    pub(super) index: Index,
    pub(super) grouping: Grouping,
    /// By the id of a redriven copy, the letter that it was made from.
    pub(super) originals: HashMap<LetterKey, (LetterKey, SegmentName)>,
    /// The pages whose redriven letters are in `originals`.
    pub(super) pages_seen: BTreeSet<PageNumber>,
    pub(super) unsaved: Unsaved,
    pub(super) stored_catalog: Pages,
    /// The finished incidents as the stored titles have them.
    pub(super) stored_finished: BTreeMap<IncidentId, Incident>,
}

#[derive(Default)]
pub(super) struct Unsaved {
    pub descriptions: bool,
    pub evidence: BTreeSet<IncidentId>,
}

impl LedgerWriter {
    /// For a ledger as it is stored.
    pub fn open(mut counts: Counts, titles: Titles, catalog: Pages) -> Self {
        let stored_finished = titles.finished.clone();
        let details = counts.complete_with(titles);
        Self {
            index: Index::new(counts.pages(catalog.clone())),
            stored_catalog: catalog,
            stored_finished,
            unsaved: Unsaved::default(),
            ..Self::new(counts, details)
        }
    }

    /// For a ledger with an empty index, none of whose `details` are stored yet.
    pub fn new(counts: Counts, details: Details) -> Self {
        Self {
            grouping: Grouping::of(&details),
            unsaved: Unsaved {
                descriptions: !details.descriptions.is_empty(),
                evidence: details.evidence.keys().copied().collect(),
            },
            counts,
            details,
            consumers: HashMap::new(),
            index: Index::default(),
            originals: HashMap::new(),
            pages_seen: BTreeSet::new(),
            stored_catalog: Pages::new(),
            stored_finished: BTreeMap::new(),
        }
    }

    /// As they were last written.
    pub fn pages(&self) -> &Pages {
        &self.index.pages
    }

    /// The pages that are `wanted` and not in memory, each with its name.
    pub fn pages_to_load(
        &self,
        wanted: impl Fn(PageNumber, &PageSummary) -> bool,
    ) -> Vec<(PageNumber, String)> {
        (self.index.pages.iter())
            .filter(|(number, page)| !self.index.is_loaded(**number) && wanted(**number, page))
            .map(|(number, page)| (*number, page.name.clone()))
            .collect()
    }

    /// The pages to load before any letter is received.
    pub fn pages_for_receiving(&self, now: Timestamp) -> Vec<(PageNumber, String)> {
        let wanted = working_set::for_receiving(&self.index.pages, &self.counts, now);
        self.pages_to_load(|number, _| wanted.contains(&number))
    }

    pub fn load_page(&mut self, number: PageNumber, entries: Vec<IndexEntry>) {
        for entry in &entries {
            self.expect_return(entry);
        }
        self.pages_seen.insert(number);
        self.index.load(number, entries);
    }

    /// Frees the pages that no receive needs. Only for when every commit so far is stored.
    pub fn unload_pages(&mut self, now: Timestamp) {
        let wanted = working_set::for_receiving(&self.index.pages, &self.counts, now);
        self.index.unload_all_but(&wanted);
    }

    /// A letter's entry, if its page is loaded.
    pub fn entry(&self, key: LetterKey) -> Option<&IndexEntry> {
        self.index.get(key)
    }

    /// The entries of a loaded page.
    pub fn entries_of(&self, number: PageNumber) -> impl Iterator<Item = &IndexEntry> {
        self.index.entries_of(number)
    }

    pub fn changed_pages(&self) -> usize {
        self.index.changed_pages()
    }

    /// Changes a letter's entry, if its page is loaded.
    pub(super) fn update(&mut self, key: LetterKey, change: impl FnOnce(&mut IndexEntry)) {
        let Some(entry) = self.index.get_mut(key) else { return };
        uncount(&mut self.counts, entry);
        change(entry);
        count(&mut self.counts, entry);
    }

    /// Replaces each entry of a loaded page for which `edit` gives another. Returns the new ones.
    pub(super) fn update_page(
        &mut self,
        number: PageNumber,
        edit: impl FnMut(&IndexEntry) -> Option<IndexEntry>,
    ) -> Vec<IndexEntry> {
        let (before, after): (Vec<_>, Vec<_>) =
            self.index.edit_page(number, edit).into_iter().unzip();
        for (before, after) in before.iter().zip(&after) {
            uncount(&mut self.counts, before);
            count(&mut self.counts, after);
        }
        after
    }

    pub(super) fn insert(&mut self, key: LetterKey, entry: IndexEntry) {
        count(&mut self.counts, &entry);
        if let Some(replaced) = self.index.insert(key, entry) {
            uncount(&mut self.counts, &replaced);
        }
    }

    pub(super) fn expect_return(&mut self, entry: &IndexEntry) {
        if let Some(copy) = entry.expected_return() {
            self.originals.insert(LetterKey::of(copy), (entry.key(), entry.segment.clone()));
        }
    }
}

fn incident_of<'c>(counts: &'c mut Counts, entry: &IndexEntry) -> Option<&'c mut Incident> {
    counts.incidents.get_mut(&entry.incident_id).filter(|incident| incident.includes(entry))
}

fn count(counts: &mut Counts, entry: &IndexEntry) {
    if let Some(incident) = incident_of(counts, entry) {
        incident.add(entry);
    }
    if let Some(returns) = return_counter_of(counts, entry) {
        *returns += 1;
    }
}

fn uncount(counts: &mut Counts, entry: &IndexEntry) {
    if let Some(incident) = incident_of(counts, entry) {
        incident.remove(entry);
    }
    if let Some(returns) = return_counter_of(counts, entry) {
        *returns = returns.saturating_sub(1);
    }
}

/// Where a letter that came back counts, in the history of the incident that it was sent from.
fn return_counter_of<'c>(counts: &'c mut Counts, entry: &IndexEntry) -> Option<&'c mut u64> {
    let ReturnOf { job, incident, .. } = **entry.return_of.as_ref()?;
    let is_same_incident = counts.surviving(incident) == counts.surviving(entry.incident_id);
    let handlings = &mut counts.incidents.get_mut(&incident)?.handlings;
    let returns = &mut handlings.iter_mut().find(|it| job.is_some() && it.job == job)?.returns;
    Some(match entry.cause {
        CauseSource::Awaited => &mut returns.awaited,
        CauseSource::Unknown | CauseSource::Pending => &mut returns.cause_not_known,
        _ if is_same_incident => &mut returns.same_error,
        _ => &mut returns.new_error,
    })
}
