//! Putting letters into incidents, and knowing them when they are received again.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use super::{LedgerWriter, overflow, working_set};
use crate::{
    IncidentId, Letter, LetterKey, Mode, Record,
    diagnosis::{Basis, Clue, Diagnosis, DrillKind},
    ledger::{
        CauseSource, Description, Evidence, Incident, IndexEntry, PageNumber, Place, SegmentName,
        Status,
    },
};

impl LedgerWriter {
    /// As the stack would. A letter is a drill only if `dlo` announced it.
    pub fn diagnose(&self, letter: &Letter) -> Diagnosis {
        let (diagnoser, queue) = (&self.counts.profile.diagnoser, &self.counts.queue_arn);
        let diagnosis = diagnoser.diagnose(letter, queue);
        let is_forged_drill = diagnosis.basis == Basis::Drill
            && !self.counts.drills.contains_key(&IncidentId::new(queue, &diagnosis.fingerprint));
        if is_forged_drill {
            return diagnoser.diagnose_as(letter, queue, DrillKind::IsOrdinary);
        }
        diagnosis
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

    /// The evidence bundles to load before letters with these diagnoses are filed.
    pub fn bundles_for<'d>(
        &self,
        diagnoses: impl IntoIterator<Item = &'d Diagnosis>,
    ) -> BTreeSet<String> {
        let distinct: HashSet<_> =
            diagnoses.into_iter().map(|it| (&it.fingerprint, it.basis.family())).collect();
        let families: HashSet<_> = distinct.iter().filter_map(|(_, family)| *family).collect();
        let own = distinct.iter().map(|(fingerprint, _)| {
            let by_hash = || IncidentId::new(&self.counts.queue_arn, fingerprint);
            self.grouping.known(fingerprint).unwrap_or_else(by_hash)
        });
        let may_get_some = |incident: &Incident| {
            incident.basis == Basis::Overflow
                || incident.basis.family().is_some_and(|family| families.contains(family))
        };
        let others = self.counts.incidents.iter().filter(|(_, incident)| may_get_some(incident));
        self.counts.bundles_needed(&self.details, own.chain(others.map(|(id, _)| *id)))
    }

    /// Looks at letters together before they are filed: only company tells an optional field
    /// from a missing one.
    pub fn preview<'d>(&mut self, letters: impl IntoIterator<Item = &'d Diagnosis>) {
        self.grouping.preview(&self.counts, &self.details, letters);
    }

    /// Counts a letter that is not [known](Self::known), and that `segment` will hold.
    pub fn file(
        &mut self,
        letter: &Letter,
        diagnosis: &Diagnosis,
        segment: SegmentName,
        mode: Mode,
        now: Timestamp,
    ) -> IncidentId {
        let key = LetterKey::of(&letter.message_id);
        let sent_at = letter.sent_at().unwrap_or(now);
        let id = self.choose_incident(letter, diagnosis, sent_at, now);
        if self.counts.queue_arn.name().is_fifo() && self.grouping.is_behind_another(letter) {
            self.details.evidence.entry(id).or_default().add_clue(Clue::BehindInGroup);
        }
        if diagnosis.basis == Basis::Undiagnosed {
            self.counts.refile_at.get_or_insert(now);
        }
        let entry = IndexEntry {
            cause: CauseSource::of(diagnosis),
            place: place_in(mode),
            ..IndexEntry::new(&letter.message_id, segment, id, sent_at)
        };
        self.insert(key, entry);
        if let Some((original, _)) = self.originals.remove(&key) {
            self.link(key, original);
        }
        id
    }

    /// Makes a letter the next attempt of an `earlier` one, which can then never be chosen again.
    pub fn link(&mut self, key: LetterKey, earlier: LetterKey) {
        let earlier_id = self.entry(earlier).map(|entry| entry.message_id.as_str().into());
        self.update(earlier, |entry| entry.status = Status::Returned);
        self.update(key, |entry| entry.previous_attempt = earlier_id);
    }

    /// Files a loaded letter under another diagnosis. Returns whether that moved it.
    pub fn move_letter(
        &mut self,
        letter: &Letter,
        diagnosis: &Diagnosis,
        cause: CauseSource,
        now: Timestamp,
    ) -> bool {
        let key = LetterKey::of(&letter.message_id);
        let Some((from, sent_at)) = self.entry(key).map(|it| (it.incident_id, it.sent_at)) else {
            return false;
        };
        let own = self.grouping.incident_of(&self.counts, diagnosis);
        let is_in_overflow =
            self.counts.incidents.get(&from).is_some_and(|it| it.basis == Basis::Overflow);
        if own == from || (is_in_overflow && !self.has_live_incident(own)) {
            return false;
        }
        let to = self.choose_incident(letter, diagnosis, sent_at, now);
        self.update(key, |entry| {
            entry.incident_id = to;
            entry.cause = cause;
        });
        if let Some(incident) = self.counts.incidents.get_mut(&from) {
            incident.moved += 1;
        }
        true
    }

    fn has_live_incident(&self, id: IncidentId) -> bool {
        self.counts.incidents.get(&id).is_some_and(|incident| incident.finished_at.is_none())
    }

    /// Puts an archived letter's evidence into incident `id`, for a rebuild. It is not counted.
    pub fn restore(&mut self, record: &Record<'_>, diagnosis: &Diagnosis, id: IncidentId) {
        self.admit(id, &record.letter(), diagnosis, record.sent_at, record.archived_at);
    }

    /// Makes sure that an incident includes a letter of which only the entry is left. If nothing
    /// describes its own incident any more, an open letter goes to the undiagnosed ones.
    pub(super) fn restore_without_record(&mut self, entry: &mut IndexEntry) {
        let undiagnosed = Diagnosis::skipped(&self.counts.queue_arn);
        let is_open = entry.status == Status::Open;
        if is_open && !self.counts.incidents.contains_key(&entry.incident_id) {
            entry.incident_id = self.grouping.incident_of(&self.counts, &undiagnosed);
        }
        let (id, sent_at) = (entry.incident_id, entry.sent_at);
        if let Some(incident) = self.counts.incidents.get_mut(&id) {
            incident.note_arrival(sent_at, sent_at);
        } else if is_open {
            let letter = Letter { message_id: entry.message_id.clone(), ..Letter::default() };
            self.admit(id, &letter, &undiagnosed, sent_at, sent_at);
        }
    }

    /// The diagnosis that an archived letter had, as far as its record and its incident tell.
    pub fn diagnose_again(&self, record: &Record<'_>, id: IncidentId) -> Diagnosis {
        let queue = &self.counts.queue_arn;
        let is_of = |it: &Diagnosis| IncidentId::new(queue, &it.fingerprint) == id;
        if let Some(catch_all) =
            [Diagnosis::skipped(queue), Diagnosis::overflow(queue)].into_iter().find(is_of)
        {
            return catch_all;
        }
        let letter = record.letter();
        let as_written = self.counts.profile.diagnoser.diagnose(&letter, queue);
        if as_written.basis == Basis::Drill && !is_of(&as_written) {
            return self.diagnose(&letter);
        }
        as_written
    }

    fn choose_incident(
        &mut self,
        letter: &Letter,
        diagnosis: &Diagnosis,
        sent_at: Timestamp,
        now: Timestamp,
    ) -> IncidentId {
        let own = self.grouping.incident_of(&self.counts, diagnosis);
        if diagnosis.basis == Basis::Drill || overflow::has_room(&self.counts, own) {
            self.admit(own, letter, diagnosis, sent_at, now);
            return own;
        }
        if overflow::earns_promotion(&mut self.counts, diagnosis) {
            self.admit(own, letter, diagnosis, sent_at, now).is_promoted = true;
            // Its first letters went to the overflow.
            self.counts.refile_at.get_or_insert(now);
            return own;
        }
        let overflow = Diagnosis::overflow(&self.counts.queue_arn);
        let id = self.grouping.incident_of(&self.counts, &overflow);
        self.admit(id, letter, &overflow, sent_at, now);
        id
    }

    /// Adds what a letter shows to an incident, which is opened if need be.
    fn admit(
        &mut self,
        id: IncidentId,
        letter: &Letter,
        diagnosis: &Diagnosis,
        sent_at: Timestamp,
        now: Timestamp,
    ) -> &mut Incident {
        let description = self.details.descriptions.entry(id).or_insert_with(|| {
            self.unsaved.descriptions = true;
            Description::of(letter, diagnosis)
        });
        self.unsaved.descriptions |= self.grouping.learn(&diagnosis.fingerprint, id, description);

        let evidence =
            self.details.evidence.entry(id).or_insert_with(|| Evidence::begin(letter, diagnosis));
        evidence.add(letter, diagnosis, sent_at);
        self.unsaved.evidence.insert(id);

        let incident = (self.counts.incidents.entry(id))
            .or_insert_with(|| Incident::new(diagnosis.basis.clone(), sent_at, now));
        incident.note_arrival(sent_at, now);
        incident
    }
}

impl CauseSource {
    /// For a letter that is filed by what it says itself.
    pub fn of(diagnosis: &Diagnosis) -> Self {
        if diagnosis.basis == Basis::Error { Self::Letter } else { Self::Unknown }
    }
}

fn place_in(mode: Mode) -> Place {
    match mode {
        Mode::Keep => Place::Queue,
        Mode::Drain => Place::Deleting,
    }
}
