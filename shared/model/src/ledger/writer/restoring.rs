//! Giving archived letters their incidents back, for a rebuild. They are not counted here.

use super::LedgerWriter;
use crate::{
    IncidentId, Letter, Record,
    diagnosis::Basis,
    ledger::{CauseSource, Description, Filing, Incident, IndexEntry, Status},
};

impl LedgerWriter {
    /// `earlier` is how the ledger that is being replaced described the letter's incident.
    pub fn restore(
        &mut self,
        record: &Record<'_>,
        entry: &mut IndexEntry,
        earlier: Option<&Description>,
    ) {
        let (letter, id, at) = (record.letter(), entry.incident_id, record.archived_at);
        let filing = self.filing_again(&letter, id);
        if let Some(description) = earlier.filter(|_| !self.counts.incidents.contains_key(&id)) {
            self.carry_over(entry, description, &filing, record);
        }
        let is_from_log = entry.cause == CauseSource::Seen || entry.cause.is_inferred();
        if self.counts.incidents.contains_key(&id) && (is_from_log || earlier.is_some()) {
            self.add_evidence(id, &letter, &filing.diagnosis, at);
        } else if is_from_log && !filing.basis.is_outside_limit() {
            // What the log said was lost with the titles, so it is looked up again.
            let awaited = Filing::awaited(&self.counts.queue_arn);
            (entry.incident_id, entry.cause) = (self.incident_of(&awaited), awaited.cause);
            self.admit(entry.incident_id, &letter, &awaited, at, at);
        } else {
            self.admit(id, &letter, &filing, at, at);
        }
    }

    /// Keeps what the letters cannot tell again: a logged cause, or a learned pattern.
    fn carry_over(
        &mut self,
        entry: &IndexEntry,
        description: &Description,
        filing: &Filing,
        record: &Record<'_>,
    ) {
        let basis = description.logged.as_ref().map_or(&filing.basis, |logged| &logged.basis);
        let incident = Incident::new(basis.clone(), record.sent_at, record.archived_at);
        self.counts.incidents.insert(entry.incident_id, incident);
        self.grouping.remember(entry.incident_id, description);
        self.details.descriptions.insert(entry.incident_id, description.clone());
        self.unsaved.descriptions = true;
    }

    /// Makes sure that an incident includes a letter of which only the entry is left. If nothing
    /// describes its own incident any more, an open letter goes to the undiagnosed ones.
    pub(super) fn restore_without_record(&mut self, entry: &mut IndexEntry) {
        let undiagnosed = Filing::undiagnosed(&self.counts.queue_arn);
        let is_open = entry.status == Status::Open;
        if is_open && !self.counts.incidents.contains_key(&entry.incident_id) {
            entry.incident_id = self.incident_of(&undiagnosed);
            entry.cause = undiagnosed.cause;
        }
        let (id, sent_at) = (entry.incident_id, entry.sent_at);
        if let Some(incident) = self.counts.incidents.get_mut(&id) {
            incident.note_arrival(sent_at, sent_at);
        } else if is_open {
            let letter = Letter { message_id: entry.message_id.clone(), ..Letter::default() };
            self.admit(id, &letter, &undiagnosed, sent_at, sent_at);
        }
    }

    /// How a letter of incident `id` was filed, as far as the letter and that id tell.
    fn filing_again(&self, letter: &Letter, id: IncidentId) -> Filing {
        let queue = &self.counts.queue_arn;
        let catch_alls =
            [Filing::undiagnosed, Filing::overflow, Filing::awaited, Filing::not_looked_up];
        let mut catch_alls = catch_alls.into_iter().map(|filing_in| filing_in(queue));
        if let Some(catch_all) = catch_alls.find(|it| IncidentId::new(queue, &it.fingerprint) == id)
        {
            return catch_all;
        }
        let as_written = self.counts.profile.diagnoser.diagnose(letter, queue);
        if as_written.basis == Basis::Drill && IncidentId::new(queue, &as_written.fingerprint) != id
        {
            return self.diagnose(letter);
        }
        self.filing_of(letter, as_written)
    }
}
