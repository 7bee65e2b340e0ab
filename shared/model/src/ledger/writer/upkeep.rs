//! What time does to a ledger: letters leave the queue or age, and incidents finish.

use jiff::Timestamp;

use super::{LedgerWriter, grouping::Grouping};
use crate::{
    IncidentId, LetterKey, Moment,
    ledger::{
        DRAINED_OPEN_FOR, INCIDENT_KEPT_FOR, Incident, IndexEntry, PageNumber, Place, SegmentName,
        Status,
    },
};

impl LedgerWriter {
    /// How many kept letters should still be in the queue, though this pass did not receive them.
    pub fn kept_but_not_received(
        &self,
        was_received: impl Fn(LetterKey) -> bool,
        now: Timestamp,
    ) -> u64 {
        let is_missing = |(key, entry): &(LetterKey, &IndexEntry)| {
            entry.is_kept()
                && !was_received(*key)
                && now < entry.sent_at.plus(self.counts.retention)
        };
        self.index.entries().filter(is_missing).count() as u64
    }

    /// Notes that the letters for which `is_gone` holds are not in the queue. Returns how many of
    /// them were open there, and so have left.
    pub fn note_gone(
        &mut self,
        is_gone: impl Fn(LetterKey, &IndexEntry) -> bool,
        now: Timestamp,
    ) -> u64 {
        let gone: Vec<_> = (self.index.entries())
            .filter(|(key, entry)| entry.may_be_queued() && is_gone(*key, entry))
            .map(|(key, entry)| (key, entry.is_kept()))
            .collect();
        for (key, was_kept) in &gone {
            self.update(*key, |entry| {
                entry.place = Place::Archive;
                if *was_kept {
                    entry.status = Status::Left;
                    entry.closed_at = Some(now);
                }
            });
        }
        gone.iter().filter(|(_, was_kept)| *was_kept).count() as u64
    }

    /// The pages that have drained letters which are now too old to stay open.
    pub fn pages_to_age(&self, now: Timestamp) -> Vec<PageNumber> {
        let is_old = |sent_at: Timestamp| now >= sent_at.plus(DRAINED_OPEN_FOR);
        (self.index.pages.iter())
            .filter(|(_, page)| page.open.values().any(|open| open.drained.is_some_and(is_old)))
            .map(|(number, _)| *number)
            .collect()
    }

    /// For a loaded page.
    pub fn age_page(&mut self, number: PageNumber, now: Timestamp) {
        for entry in self.update_page(number, |entry| entry.aged(now)) {
            if let Some(incident) = self.counts.incidents.get_mut(&entry.incident_id) {
                incident.last_aged_at = Some(now);
            }
        }
    }

    /// The pages that have open letters in a catch-all or a merged incident.
    pub fn pages_to_refile(&self) -> Vec<PageNumber> {
        (self.index.pages.iter())
            .filter(|(_, page)| page.open.keys().any(|id| self.is_temporary(*id)))
            .map(|(number, _)| *number)
            .collect()
    }

    pub fn is_to_refile(&self, entry: &IndexEntry) -> bool {
        entry.status == Status::Open && self.is_temporary(entry.incident_id)
    }

    fn is_temporary(&self, id: IncidentId) -> bool {
        self.counts
            .incidents
            .get(&id)
            .is_some_and(|it| it.is_catch_all() || it.merged_into.is_some())
    }

    /// Forgets the letters of segments that have expired, unless they may still matter.
    pub fn drop_pages_before(&mut self, first_segment: &SegmentName) {
        let expired: Vec<_> = (self.index.pages.iter())
            .filter(|(_, page)| page.last_segment < *first_segment)
            .filter(|(_, page)| page.queued == 0 && page.open.is_empty())
            .map(|(number, _)| *number)
            .collect();
        for number in expired {
            self.index.remove_page(number);
        }
    }

    /// Ends a turn: notes the incidents that have no open letter, and drops those long finished.
    pub fn finish_incidents(&mut self, now: Timestamp) {
        self.conclude_jobs(now);
        for incident in self.counts.incidents.values_mut() {
            if incident.open() == 0 {
                incident.finished_at.get_or_insert(now);
            }
        }
        let oldest_possible = self.counts.oldest_possible_sent_at(now);
        self.counts.drills.retain(|_, announced_at| *announced_at > oldest_possible);
        self.counts.paging_drills.retain(|id| self.counts.drills.contains_key(id));
        if self.counts.incidents.values().all(|it| !it.is_catch_all() || it.open() == 0) {
            self.counts.overflow_causes.clear();
        }
        self.retire(|incident| incident.finished_at, now);
    }

    /// Drops the incidents whose stay has passed since the time that `finished_at` gives. A mute
    /// keeps its incident, or the failure would come back unmuted.
    pub(super) fn retire(
        &mut self,
        finished_at: impl Fn(&Incident) -> Option<Timestamp>,
        now: Timestamp,
    ) {
        let incidents = &mut self.counts.incidents;
        incidents.retain(|_, incident| {
            incident.mute_at(now).is_some()
                || finished_at(incident).is_none_or(|at| now < at.plus(INCIDENT_KEPT_FOR))
        });
        if self.details.descriptions.keys().any(|id| !incidents.contains_key(id)) {
            self.details.descriptions.retain(|id, _| incidents.contains_key(id));
            self.details.evidence.retain(|id, _| incidents.contains_key(id));
            self.unsaved.descriptions = true;
            self.grouping = Grouping::of(&self.details);
        }
    }
}

impl IndexEntry {
    /// This entry closed with age, if it is due.
    pub(crate) fn aged(&self, now: Timestamp) -> Option<Self> {
        let ages_at = self.sent_at.plus(DRAINED_OPEN_FOR);
        (self.is_drained() && now >= ages_at).then(|| Self {
            status: Status::Aged,
            closed_at: Some(ages_at),
            ..self.clone()
        })
    }
}
