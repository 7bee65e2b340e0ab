//! Moving a letter to an incident that says more about it. Its page must be loaded.

use jiff::Timestamp;

use super::LedgerWriter;
use crate::{
    IncidentId, Letter, LetterKey,
    ledger::{CauseSource, Filing, IncidentBasis, IndexEntry},
};

/// A letter that has been read back from the archive.
pub struct Archived {
    pub letter: Letter,
    pub archived_at: Timestamp,
    /// By what it says itself.
    pub filing: Filing,
}

impl Archived {
    pub fn key(&self) -> LetterKey {
        LetterKey::of(&self.letter.message_id)
    }
}

impl LedgerWriter {
    /// Files a letter in this way. Returns the incident that it is then in.
    pub fn move_letter(
        &mut self,
        archived: &Archived,
        filing: &Filing,
        now: Timestamp,
    ) -> Option<IncidentId> {
        let entry = self.entry(archived.key()).filter(|entry| !entry.is_erased())?.clone();
        let (from, own) = (entry.incident_id, self.incident_of(filing));
        let is_in_overflow =
            self.counts.incidents.get(&from).is_some_and(|it| it.basis == IncidentBasis::Overflow);
        if own == from {
            if let Some(description) = self.details.descriptions.get_mut(&own) {
                self.unsaved.descriptions |= description.add(filing);
            }
            self.set_cause(archived.key(), filing.cause);
            return Some(from);
        }
        if is_in_overflow && !self.has_live_incident(own) {
            self.set_cause(archived.key(), filing.cause);
            return Some(from);
        }
        let arrived_at = arrived_at(archived, &entry, now);
        let to = self.choose_incident(&archived.letter, filing, arrived_at, now);
        self.finish_move(archived, from, to, filing.cause);
        Some(to)
    }

    /// Moves a letter to an incident that is in the ledger, whatever the letter says itself.
    pub fn move_into(
        &mut self,
        archived: &Archived,
        to: IncidentId,
        cause: CauseSource,
        now: Timestamp,
    ) {
        let Some(entry) = self.entry(archived.key()).cloned() else { return };
        if entry.incident_id != to && !entry.is_erased() && self.counts.incidents.contains_key(&to)
        {
            let arrived_at = arrived_at(archived, &entry, now);
            self.add_evidence(to, &archived.letter, &archived.filing.diagnosis, arrived_at);
            self.finish_move(archived, entry.incident_id, to, cause);
        }
    }

    /// Moves a letter out of a catch-all or a merged incident, if it has a better one.
    pub fn refile(&mut self, archived: &Archived, now: Timestamp) {
        let Some(IndexEntry { incident_id, cause, .. }) = self.entry(archived.key()).cloned()
        else {
            return;
        };
        let survivor = self.counts.surviving(incident_id);
        let is_undiagnosed = (self.counts.incidents.get(&incident_id))
            .is_some_and(|incident| incident.basis == IncidentBasis::Undiagnosed);
        let may_have_logged_cause =
            archived.filing.basis.family().is_some() && self.counts.profile.reads_logs;
        if survivor != incident_id {
            self.move_into(archived, survivor, cause, now);
        } else if is_undiagnosed && may_have_logged_cause {
            self.move_letter(archived, &Filing::awaited(&self.counts.queue_arn), now);
        } else if cause == CauseSource::Seen || cause.is_inferred() {
            // Its cause had no room, and only the log can say again which it was.
            self.set_cause(archived.key(), CauseSource::Pending);
        } else {
            self.move_letter(archived, &archived.filing, now);
        }
    }

    /// For letters whose copy is lost. Those that await their cause must still be told of.
    pub fn note_unreadable(&mut self, keys: impl IntoIterator<Item = LetterKey>, now: Timestamp) {
        let undiagnosed = Filing::undiagnosed(&self.counts.queue_arn);
        for key in keys {
            let Some(entry) = self.entry(key).filter(|it| it.cause == CauseSource::Awaited) else {
                continue;
            };
            let sent_at = entry.sent_at.as_millisecond().to_string();
            let letter = Letter {
                message_id: entry.message_id.clone(),
                system_attributes: [("SentTimestamp".to_owned(), sent_at)].into(),
                ..Letter::default()
            };
            let archived = Archived { letter, archived_at: now, filing: undiagnosed.clone() };
            self.move_letter(&archived, &undiagnosed, now);
        }
    }

    pub fn set_cause(&mut self, key: LetterKey, cause: CauseSource) {
        if self.entry(key).is_some_and(|entry| entry.cause != cause && !entry.is_erased()) {
            self.update(key, |entry| entry.cause = cause);
        }
    }

    fn finish_move(
        &mut self,
        archived: &Archived,
        from: IncidentId,
        to: IncidentId,
        cause: CauseSource,
    ) {
        self.note_place_in_group(&archived.letter, to);
        self.update(archived.key(), |entry| {
            entry.incident_id = to;
            entry.cause = cause;
        });
        if let Some(incident) = self.counts.incidents.get_mut(&from) {
            incident.moved += 1;
        }
    }

    fn has_live_incident(&self, id: IncidentId) -> bool {
        self.counts.incidents.get(&id).is_some_and(|incident| incident.finished_at.is_none())
    }
}

/// An awaited letter is news now. Any other is not, and must not reopen a ticket as if it were.
fn arrived_at(archived: &Archived, entry: &IndexEntry, now: Timestamp) -> Timestamp {
    if entry.cause == CauseSource::Awaited { now } else { archived.archived_at }
}
