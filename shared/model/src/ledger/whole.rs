//! The stored documents of one queue, put together.

use std::{cmp::Reverse, collections::BTreeSet};

use jiff::Timestamp;

use super::{
    Chat, ChatState, Counts, Details, Hold, IndexEntry, NotifiedState, Pages, Place, SegmentName,
    Status, Tickets, Titles,
    keys::{Folder, LedgerObject},
};
use crate::{IncidentId, Record};

const SIBLINGS_COMPARED: usize = 8;

/// What tickets and chat are written from. Each document has one kind of writer, so that a flood
/// of letters never starves a ticket.
#[derive(Clone)]
pub struct Ledger {
    pub counts: Counts,
    pub details: Details,
    pub tickets: Tickets,
    pub chat: Chat,
}

impl Ledger {
    /// A ledger that no ticket or message has come of yet.
    pub fn new(counts: Counts, details: Details) -> Self {
        Self { counts, details, tickets: Tickets::default(), chat: Chat::default() }
    }

    /// What chat has been told of this incident, and not of an earlier one with the same id.
    pub fn chat_state(&self, id: IncidentId) -> Option<&ChatState> {
        let incident = self.counts.incidents.get(&id)?;
        self.chat.incidents.get(&id).filter(|state| state.notified.is_of(incident))
    }

    /// What its ticket has been told.
    pub fn ticket_notified(&self, id: IncidentId) -> Option<&NotifiedState> {
        Some(&self.tickets.incidents.get(&id)?.snapshot.as_ref()?.notified)
    }

    /// The rule that keeps an incident from both its ticket and chat.
    pub fn hold(&self, id: IncidentId, now: Timestamp) -> Option<Hold> {
        let incident = self.counts.incidents.get(&id)?;
        let in_chat = self.chat_state(id).map(|state| &state.notified);
        let in_ticket = self.counts.withheld_by(incident, self.ticket_notified(id), now);
        in_ticket.and(self.counts.withheld_by(incident, in_chat, now))
    }

    /// The largest other incidents of the same source and kind, whose payloads say what is usual.
    pub fn siblings(&self, id: IncidentId) -> Vec<IncidentId> {
        let descriptions = &self.details.descriptions;
        let origin = |id| descriptions.get(id).map(|it| (&it.source_queue_arn, &it.kind));
        let mut siblings: Vec<_> = (self.counts.incidents.iter())
            .filter(|(other, _)| **other != id && origin(*other) == origin(&id))
            .collect();
        siblings.sort_by_key(|(_, incident)| Reverse(incident.arrived()));
        siblings.into_iter().take(SIBLINGS_COMPARED).map(|(id, _)| *id).collect()
    }

    /// The evidence bundles to read before anything is written about these incidents.
    pub fn bundles_for_wording(&self, ids: Vec<IncidentId>) -> BTreeSet<String> {
        let siblings: Vec<_> = ids.iter().flat_map(|id| self.siblings(*id)).collect();
        self.counts.bundles_needed(&self.details, ids.into_iter().chain(siblings))
    }
}

impl Counts {
    /// Adds the finished incidents that only `titles` has, and returns its descriptions.
    pub fn complete_with(&mut self, titles: Titles) -> Details {
        for (id, incident) in titles.finished {
            self.incidents.entry(id).or_insert(incident);
        }
        Details { descriptions: titles.descriptions, ..Details::default() }
    }

    /// The evidence bundles to read so that `details` covers these incidents.
    pub fn bundles_needed(
        &self,
        details: &Details,
        ids: impl IntoIterator<Item = IncidentId>,
    ) -> BTreeSet<String> {
        let unread = ids.into_iter().filter(|id| !details.evidence.contains_key(id));
        unread.filter_map(|id| self.incidents.get(&id)?.evidence.clone()).collect()
    }

    /// Every object that these counts need. They must have been completed with their titles.
    pub fn objects(&self, pages: &Pages) -> BTreeSet<LedgerObject> {
        let titles = self.titles.iter().map(|name| (Folder::Titles, name));
        let catalog = self.catalog.iter().map(|name| (Folder::Catalog, name));
        let bundles = self.incidents.values().flat_map(|incident| &incident.evidence);
        let evidence = bundles.map(|name| (Folder::Evidence, name));
        let index = pages.values().map(|page| (Folder::Index, &page.name));
        let all = titles.chain(catalog).chain(evidence).chain(index);
        all.map(|(folder, name)| LedgerObject::new(folder, name)).collect()
    }

    /// The objects of an earlier ledger that a migration or a rebuild is still reading.
    pub fn reindex_sources(&self) -> Vec<LedgerObject> {
        let Some(reindex) = &self.reindex else { return Vec::new() };
        let seen = reindex.seen_pages.iter().map(|name| LedgerObject::new(Folder::Seen, name));
        let index = reindex.index_pages.iter().map(|name| LedgerObject::new(Folder::Index, name));
        let titles = reindex.titles.iter().map(|name| LedgerObject::new(Folder::Titles, name));
        seen.chain(index).chain(titles).collect()
    }

    /// The pages of the index: those of the `catalog`, with the changes since.
    pub fn pages(&self, mut catalog: Pages) -> Pages {
        for (number, change) in &self.page_changes {
            match change {
                Some(summary) => catalog.insert(*number, summary.clone()),
                None => catalog.remove(number),
            };
        }
        catalog
    }
}

/// The index as of one commit.
#[derive(Clone)]
pub struct Snapshot {
    pub counts: Counts,
    pub pages: Pages,
}

impl Snapshot {
    /// The entry of a letter that a sweep stored and did not commit. It was not deleted, so it is
    /// open until it is known not to be in the queue.
    pub fn uncommitted(
        &self,
        record: &Record<'_>,
        segment: SegmentName,
        now: Timestamp,
    ) -> IndexEntry {
        self.assume(IndexEntry::of(record, segment), record.archived_at, now)
    }

    /// The same, for a caller that has not kept the record.
    pub fn assume(&self, entry: IndexEntry, archived_at: Timestamp, now: Timestamp) -> IndexEntry {
        let entry = IndexEntry { is_assumed: true, ..entry };
        let was_missed = self.counts.last_complete_sweep_at > Some(archived_at);
        if was_missed || entry.sent_at < self.counts.oldest_possible_sent_at(now) {
            return IndexEntry { status: Status::Left, place: Place::Archive, ..entry };
        }
        entry
    }
}
