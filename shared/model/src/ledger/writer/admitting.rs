//! Opening incidents, and adding to them what each letter shows.

use jiff::Timestamp;

use super::{LedgerWriter, overflow};
use crate::{
    IncidentId, Letter,
    diagnosis::Diagnosis,
    ledger::{Description, Evidence, Filing, Incident, IncidentBasis},
};

impl LedgerWriter {
    /// Admits a letter to its own incident, or to the overflow if there is no room for that.
    pub(super) fn choose_incident(
        &mut self,
        letter: &Letter,
        filing: &Filing,
        archived_at: Timestamp,
        now: Timestamp,
    ) -> IncidentId {
        let own = self.incident_of(filing);
        let has_room = filing.basis == IncidentBasis::Drill
            || filing.basis.is_outside_limit()
            || overflow::has_room(&self.counts, own);
        if has_room {
            self.admit(own, letter, filing, archived_at, now);
            return own;
        }
        if overflow::earns_promotion(&mut self.counts, filing) {
            self.admit(own, letter, filing, archived_at, now);
            self.counts.incidents.entry(own).and_modify(|incident| incident.is_promoted = true);
            // Its first letters went to the overflow.
            self.counts.refile_at.get_or_insert(now);
            return own;
        }
        let overflow = Filing::overflow(&self.counts.queue_arn);
        let id = self.incident_of(&overflow);
        self.admit(id, letter, &overflow, archived_at, now);
        id
    }

    /// Adds a letter to an incident, which is opened if need be. It is not counted yet.
    pub(super) fn admit(
        &mut self,
        id: IncidentId,
        letter: &Letter,
        filing: &Filing,
        archived_at: Timestamp,
        now: Timestamp,
    ) {
        self.describe(id, letter, filing);
        let sent_at = letter.sent_at().unwrap_or(archived_at);
        let opened = || Incident::new(filing.basis.clone(), sent_at, now);
        self.counts.incidents.entry(id).or_insert_with(opened);
        self.add_evidence(id, letter, &filing.diagnosis, archived_at);
    }

    /// For an incident that is in the ledger.
    pub(super) fn add_evidence(
        &mut self,
        id: IncidentId,
        letter: &Letter,
        diagnosis: &Diagnosis,
        archived_at: Timestamp,
    ) {
        let Some(incident) = self.counts.incidents.get_mut(&id) else { return };
        let sent_at = letter.sent_at().unwrap_or(archived_at);
        incident.note_arrival(sent_at, archived_at);
        // Awaited letters give their evidence to the incident that they end up in.
        if incident.basis != IncidentBasis::Awaited {
            let begin = || Evidence::begin(letter, diagnosis);
            self.details.evidence.entry(id).or_insert_with(begin).add(letter, diagnosis, sent_at);
            self.unsaved.evidence.insert(id);
        }
    }

    fn describe(&mut self, id: IncidentId, letter: &Letter, filing: &Filing) {
        let erased = self.details.descriptions.get(&id).filter(|old| old.is_erased).cloned();
        if erased.is_some() {
            self.details.descriptions.remove(&id);
        }
        let description = self.details.descriptions.entry(id).or_insert_with(|| {
            self.unsaved.descriptions = true;
            let consumer = self.consumers.get(letter.source_queue_arn().unwrap_or_default());
            let mut description = Description::of(letter, filing, consumer);
            description.fingerprints = erased.map(|old| old.fingerprints).unwrap_or_default();
            if let Some(learned) = self.grouping.learned_for(id) {
                description.adopt(learned.clone());
            }
            description
        });
        self.unsaved.descriptions |= description.add(filing);
        self.unsaved.descriptions |= self.grouping.learn(&filing.fingerprint, id, description);
    }
}
