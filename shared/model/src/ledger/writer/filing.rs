//! Putting letters into incidents, and knowing them when they are received again.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::{LedgerWriter, working_set};
use crate::{
    IncidentId, Letter, LetterKey, Mode,
    diagnosis::{Basis, Clue, Diagnosis, DrillKind},
    ledger::{
        Filing, Incident, IncidentBasis, IndexEntry, PageNumber, Place, ReturnOf, SegmentName,
        Status,
    },
};

impl LedgerWriter {
    /// As the stack would. A letter is a drill only if `dlo` announced it.
    pub fn diagnose(&self, letter: &Letter) -> Filing {
        let (diagnoser, queue) = (&self.counts.profile.diagnoser, &self.counts.queue_arn);
        let mut diagnosis = diagnoser.diagnose(letter, queue);
        let is_forged_drill = diagnosis.basis == Basis::Drill
            && !self.counts.drills.contains_key(&IncidentId::new(queue, &diagnosis.fingerprint));
        if is_forged_drill {
            diagnosis = diagnoser.diagnose_as(letter, queue, DrillKind::IsOrdinary);
        }
        let filing = self.filing_of(letter, diagnosis);
        if self.has_old_error(letter, &filing) { filing.without_error(letter) } else { filing }
    }

    /// A message that we sent back still has whatever error it had then. It is known for one once
    /// the [page of its original](Self::pages_for_returns) is loaded.
    pub fn has_old_error(&self, letter: &Letter, filing: &Filing) -> bool {
        if filing.basis != IncidentBasis::Error {
            return false;
        }
        let key = LetterKey::of(&letter.message_id);
        let return_of = self.entry(key).and_then(|entry| entry.return_of.as_ref());
        self.originals.contains_key(&key) || return_of.is_some_and(|it| it.is_our_copy)
    }

    pub(super) fn filing_of(&self, letter: &Letter, diagnosis: Diagnosis) -> Filing {
        let mut filing = Filing::of_letter(letter, diagnosis, &self.counts.profile.split_at);
        // An incident that version 1 opened for this error keeps its letters, and so its ticket.
        let released = &filing.diagnosis.fingerprint;
        if filing.split.is_none() && self.grouping.known(released).is_some() {
            filing.fingerprint = released.clone();
            filing.pattern = None;
        }
        filing
    }

    /// The entry of a letter that need not be counted when it is received.
    pub fn known(&self, key: LetterKey) -> Option<&IndexEntry> {
        let has_incident = |entry: &IndexEntry| {
            self.counts.incidents.get(&entry.incident_id).is_some_and(|it| it.includes(entry))
        };
        self.entry(key).filter(|entry| entry.status.is_handled() || has_incident(entry))
    }

    /// Notes that a [known](Self::known) letter is in the queue.
    pub fn note_in_queue(&mut self, key: LetterKey, mode: Mode) {
        let Some(entry) = self.entry(key) else { return };
        let (status, place) = match (entry.status, entry.place) {
            (Status::Left, _) | (Status::Open, Place::Queue) => (Status::Open, place_in(mode)),
            (status, _) => (status, Place::Deleting),
        };
        if (status, place) != (entry.status, entry.place) {
            self.update(key, |entry| {
                entry.closed_at = entry.closed_at.filter(|_| status != Status::Open);
                entry.status = status;
                entry.place = place;
                entry.is_assumed = false;
            });
        }
    }

    pub fn confirm_deleted(&mut self, key: LetterKey) {
        self.update(key, |entry| entry.place = Place::Archive);
    }

    /// Points a letter's entry to a new copy, because the one that it had is lost.
    pub fn replace_copy(&mut self, key: LetterKey, segment: SegmentName) {
        if let Some(entry) = self.entry(key).cloned() {
            self.insert(key, IndexEntry { segment, ..entry });
        }
    }

    /// The pages to load so that those of these new letters that are returns are seen to be.
    /// Ask again once they are loaded.
    pub fn pages_for_returns(
        &self,
        letters: &[(LetterKey, Timestamp)],
    ) -> Vec<(PageNumber, String)> {
        let segments: HashSet<_> =
            letters.iter().filter_map(|(key, _)| Some(&self.originals.get(key)?.1)).collect();
        self.pages_to_load(|number, page| {
            let is_unseen = page.redriven_between.is_some() && !self.pages_seen.contains(&number);
            let may_be_return = |(_, sent_at): &(_, _)| {
                working_set::may_have_original(page, *sent_at, &self.counts)
            };
            (is_unseen && letters.iter().any(may_be_return))
                || segments.iter().any(|segment| page.covers(segment))
        })
    }

    /// The evidence bundles to load before letters are filed in these ways.
    pub fn bundles_for<'f>(
        &self,
        filings: impl IntoIterator<Item = &'f Filing>,
    ) -> BTreeSet<String> {
        let mut fingerprints = HashSet::new();
        let mut families = HashSet::new();
        for filing in filings {
            fingerprints.insert(&filing.fingerprint);
            families.extend(filing.basis.family());
            if self.grouping.known(&filing.fingerprint).is_none() {
                families.extend(filing.pattern.as_ref().map(|pattern| &pattern.family));
            }
        }
        let own = fingerprints.into_iter().map(|it| self.grouping.incident_of(&self.counts, it));
        let may_get_some = |(id, incident): &(&IncidentId, &Incident)| {
            let pattern = self.details.descriptions.get(id).and_then(|it| it.pattern.as_ref());
            let family = incident.basis.family().or(pattern.map(|pattern| &pattern.family));
            incident.basis == IncidentBasis::Overflow
                || family.is_some_and(|family| families.contains(family))
        };
        let others = self.counts.incidents.iter().filter(may_get_some).map(|(id, _)| *id);
        self.counts.bundles_needed(&self.details, own.chain(others))
    }

    /// Looks at letters together before they are filed: only company tells an optional field
    /// from a missing one, or a word that varies from a cause.
    pub fn preview<'f>(
        &mut self,
        letters: impl Iterator<Item = &'f Filing> + Clone,
        now: Timestamp,
    ) {
        self.grouping.preview(&self.counts, &self.details, letters.clone());
        self.learn_patterns(letters, now);
    }

    /// Counts a letter that is not [known](Self::known), and that `segment` will hold. Returns
    /// the incident to record beside it, which for an awaited letter is that of its shape.
    pub fn file(
        &mut self,
        letter: &Letter,
        filing: &Filing,
        segment: SegmentName,
        mode: Mode,
        now: Timestamp,
    ) -> IncidentId {
        let key = LetterKey::of(&letter.message_id);
        let sent_at = letter.sent_at().unwrap_or(now);
        let original = filing.ids_as_a_return(key).find_map(|id| self.originals.remove(&id));
        let awaited = (filing.basis.family().is_some() && self.has_log(letter))
            .then(|| Filing::awaited(&self.counts.queue_arn));
        let chosen = awaited.as_ref().unwrap_or(filing);

        let id = self.choose_incident(letter, chosen, now, now);
        self.note_place_in_group(letter, id);
        if filing.basis == IncidentBasis::Undiagnosed {
            self.counts.refile_at.get_or_insert(now);
        }
        let entry = IndexEntry {
            cause: chosen.cause,
            place: place_in(mode),
            ..IndexEntry::new(&letter.message_id, segment, id, sent_at)
        };
        self.insert(key, entry);
        if let Some((original, _)) = original {
            self.link(key, original);
        }
        if awaited.is_some() { self.incident_of(filing) } else { id }
    }

    /// Where a letter that is filed in this way belongs, whether or not that incident is open.
    pub fn incident_of(&self, filing: &Filing) -> IncidentId {
        self.grouping.incident_of(&self.counts, &filing.fingerprint)
    }

    fn has_log(&self, letter: &Letter) -> bool {
        match self.consumers.get(letter.source_queue_arn().unwrap_or_default()) {
            Some(consumer) => consumer.log_group.is_some(),
            None => self.counts.profile.reads_logs,
        }
    }

    pub(super) fn note_place_in_group(&mut self, letter: &Letter, id: IncidentId) {
        if self.counts.queue_arn.name().is_fifo()
            && self.grouping.is_behind_another(letter)
            && let Some(evidence) = self.details.evidence.get_mut(&id)
        {
            evidence.add_clue(Clue::BehindInGroup);
        }
    }

    /// Makes a letter the next attempt of an `earlier` one, which can then never be chosen again.
    pub fn link(&mut self, key: LetterKey, earlier: LetterKey) {
        if self.entry(key).is_none_or(|entry| entry.return_of.is_some()) {
            return;
        }
        let Some(original) = self.entry(earlier).cloned() else { return };
        let is_our_copy = original.sent_as.as_deref().map(LetterKey::of) == Some(key);
        let return_of = ReturnOf { job: original.job, incident: original.incident_id, is_our_copy };
        self.update(earlier, |entry| entry.status = Status::Returned);
        self.update(key, |entry| {
            entry.previous_attempt = Some(original.message_id.into());
            entry.return_of = Some(Box::new(return_of));
        });
        if let Some(job) = return_of.job.and_then(|id| self.counts.jobs.get_mut(&id)) {
            job.returned += 1;
        }
    }
}

fn place_in(mode: Mode) -> Place {
    match mode {
        Mode::Keep => Place::Queue,
        Mode::Drain => Place::Deleting,
    }
}
