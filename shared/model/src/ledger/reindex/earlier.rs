//! What an earlier ledger knew of each letter.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use crate::{
    IncidentId, LetterKey, Mode, Record,
    ledger::{
        Description, IndexEntry, Place, ReindexKind, SegmentName, Status, Titles,
        v1::{SeenPage, SeenState},
    },
};

/// Pages are added oldest first, and later ones win.
#[derive(Default)]
pub struct EarlierState {
    seen: HashMap<LetterKey, (IncidentId, i64, SeenState)>,
    indexed: HashMap<LetterKey, Box<IndexEntry>>,
    descriptions: BTreeMap<IncidentId, Description>,
}

impl EarlierState {
    pub fn add_seen_page(&mut self, page: SeenPage) {
        let letters = page.letters.into_iter();
        self.seen
            .extend(letters.map(|(key, incident, sent, state)| (key, (incident, sent, state))));
    }

    pub fn add_index_page(&mut self, entries: Vec<IndexEntry>) {
        self.indexed.extend(entries.into_iter().map(|entry| (entry.key(), Box::new(entry))));
    }

    pub fn add_titles(&mut self, titles: Titles) {
        self.descriptions = titles.descriptions;
    }

    pub fn description(&self, id: IncidentId) -> Option<&Description> {
        self.descriptions.get(&id)
    }

    /// Whether the letter was counted, and so must not be archived as new.
    pub fn knows(&self, key: LetterKey) -> bool {
        self.seen.contains_key(&key) || self.indexed.contains_key(&key)
    }

    pub fn erased(&self) -> impl Iterator<Item = LetterKey> {
        self.indexed.iter().filter(|(_, entry)| entry.is_erased()).map(|(key, _)| *key)
    }

    /// The letters that no sweep will archive again. With no line in a segment, their entry is all
    /// there is.
    pub(super) fn irreplaceable(&self) -> impl Iterator<Item = (LetterKey, &IndexEntry)> {
        let entries = self.indexed.iter().map(|(key, entry)| (*key, entry.as_ref()));
        entries.filter(|(_, entry)| !entry.may_be_queued() || entry.is_erased())
    }

    /// The letters that version 1 remembers deleting, with their incidents and when they were sent.
    pub(super) fn seen_deleted(&self) -> impl Iterator<Item = (LetterKey, IncidentId, Timestamp)> {
        self.seen.iter().filter_map(|(key, (incident, sent, state))| {
            let sent_at = Timestamp::from_second(*sent).ok()?;
            matches!(state, SeenState::Deleting | SeenState::Deleted)
                .then_some((*key, *incident, sent_at))
        })
    }

    pub(super) fn seen_state(&self, key: LetterKey) -> Option<SeenState> {
        self.seen.get(&key).map(|(_, _, state)| *state)
    }

    pub(super) fn may_be_queued(&self, key: LetterKey) -> bool {
        match self.indexed.get(&key) {
            Some(entry) => entry.may_be_queued(),
            None => matches!(self.seen_state(key), Some(SeenState::Kept | SeenState::Deleting)),
        }
    }

    /// A letter's entry, before the journal is applied to it.
    pub fn entry(
        &self,
        record: &Record<'_>,
        segment: SegmentName,
        kind: &ReindexKind,
    ) -> IndexEntry {
        let key = LetterKey::of(&record.message_id);
        let has_given_mode = matches!(kind, ReindexKind::Rebuild { mode: Some(_) });
        let earlier = self.indexed.get(&key);
        if let Some(entry) = earlier
            && !(has_given_mode && entry.is_assumed && !entry.status.is_handled())
        {
            return IndexEntry { segment, ..IndexEntry::clone(entry) };
        }
        let incident_id = earlier.map_or(record.incident_id, |entry| entry.incident_id);
        let entry = IndexEntry { incident_id, ..IndexEntry::of(record, segment) };
        if let Some((incident_id, _, state)) = self.seen.get(&key).copied() {
            let (status, place) = match state {
                SeenState::Kept => (Status::Open, Place::Queue),
                SeenState::Deleting => (Status::Open, Place::Deleting),
                SeenState::Deleted => (Status::Open, Place::Archive),
                SeenState::Left => (Status::Left, Place::Archive),
            };
            return IndexEntry { incident_id, status, place, ..entry };
        }
        let (status, place) = match kind {
            // It is not open unless the survey can show that it is.
            ReindexKind::Migration { .. } => (Status::Left, Place::Archive),
            ReindexKind::Rebuild { mode: Some(Mode::Drain) } => (Status::Open, Place::Archive),
            // It is sent only if it is received, and the next sweep finds out whether it has left.
            ReindexKind::Rebuild { .. } => (Status::Open, Place::Queue),
        };
        IndexEntry { status, place, is_assumed: true, ..entry }
    }
}
