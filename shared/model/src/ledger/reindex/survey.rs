//! What takes a look at every entry: the links between attempts, and which of the letters that
//! version 1 had forgotten are open.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use super::EarlierState;
use crate::{
    DAY, IncidentId, LetterKey, Mode, Moment,
    ledger::{
        Action, Counts, DRAINED_OPEN_FOR, DrainedByDay, HandledLetter, IndexEntry, Reindex,
        ReindexKind, Status, keys, v1::SeenState,
    },
};

type Day = (IncidentId, Timestamp);

pub struct Survey<'e> {
    reindex: Reindex,
    /// The journal's word on each letter: its entry with the number, and what was done.
    handled: HashMap<LetterKey, Vec<(u64, &'e Action, &'e HandledLetter)>>,
    /// The number and the time of the entry that erased each letter.
    erasures: HashMap<LetterKey, (u64, Timestamp)>,
    /// Letters whose entry has not been observed, if they are erased, or are handled and may still
    /// be in the queue.
    unobserved: BTreeMap<LetterKey, &'e HandledLetter>,
    /// Letters that only the earlier index knows of, since their entry has not been observed.
    unobserved_irreplaceable: BTreeSet<LetterKey>,
    /// By the id of a redriven copy, the id of the letter that it was made from.
    originals: HashMap<LetterKey, &'e str>,
    /// The copies that are in the archive, and so came back.
    returns: BTreeSet<LetterKey>,
    /// The letters that an entry names as its previous attempt.
    earlier_attempts: BTreeSet<LetterKey>,
    /// How many drained letters version 1 had open, for each incident and day.
    drained: HashMap<Day, u64>,
    /// How many archived letters could be among those.
    candidates: HashMap<Day, u64>,
}

impl<'e> Survey<'e> {
    /// `applied` is the number of the last entry of the journal that the counts reflect.
    pub fn new(
        reindex: Reindex,
        earlier: &EarlierState,
        journal: &'e [(u64, Action)],
        applied: u64,
    ) -> Self {
        let mut survey = Self {
            drained: match &reindex.kind {
                ReindexKind::Migration { drained, .. } => by_day(drained),
                ReindexKind::Rebuild { .. } => HashMap::new(),
            },
            reindex,
            handled: HashMap::new(),
            erasures: HashMap::new(),
            unobserved: BTreeMap::new(),
            unobserved_irreplaceable: earlier.irreplaceable().map(|(key, _)| key).collect(),
            originals: HashMap::new(),
            returns: BTreeSet::new(),
            earlier_attempts: BTreeSet::new(),
            candidates: HashMap::new(),
        };
        for (number, action) in journal {
            for letter in action.erased() {
                let key = LetterKey::of(&letter.message_id);
                survey.erasures.entry(key).or_insert((*number, action.at));
                survey.unobserved.insert(key, letter);
            }
            for letter in action.letters() {
                let key = LetterKey::of(&letter.message_id);
                let handlings = survey.handled.entry(key).or_default();
                let is_repeat = handlings.iter().any(|(_, _, earlier)| earlier.sent_as.is_some());
                handlings.push((*number, action, letter));
                if earlier.may_be_queued(key) {
                    survey.unobserved.insert(key, letter);
                }
                if let Some(copy) = letter.sent_as.as_ref().filter(|_| !is_repeat) {
                    survey.originals.insert(LetterKey::of(copy), &letter.message_id);
                }
                // A run died before it took these off the day's total.
                let was_drained =
                    !matches!(earlier.seen_state(key), Some(SeenState::Kept | SeenState::Left));
                let day = (letter.incident, letter.sent_at.floor(DAY));
                if *number > applied && was_drained {
                    survey.drained.entry(day).and_modify(|open| *open = open.saturating_sub(1));
                }
            }
        }
        // These are counted from the seen pages, since their segments may be lost.
        for (key, incident, sent_at) in earlier.seen_deleted() {
            if !survey.handled.contains_key(&key) {
                *survey.candidates.entry((incident, sent_at.floor(DAY))).or_default() += 1;
            }
        }
        survey
    }

    /// To be called with every entry, before any is settled.
    pub fn observe(&mut self, entry: &IndexEntry, earlier: &EarlierState) {
        let key = entry.key();
        self.unobserved.remove(&key);
        self.unobserved_irreplaceable.remove(&key);
        if self.originals.contains_key(&key) {
            self.returns.insert(key);
        }
        self.earlier_attempts.extend(entry.previous_attempt.as_deref().map(LetterKey::of));
        let is_old = Some(&entry.segment) <= self.reindex.last_segment.as_ref();
        let is_accounted_for = earlier.seen_state(key).is_some() || self.handled.contains_key(&key);
        if is_old && !is_accounted_for && (entry.is_drained() || is_forgotten(entry)) {
            *self.candidates.entry(day_of(entry)).or_default() += 1;
        }
    }

    /// Entries for letters that have lost their segment. Without one, a handled letter that is still
    /// in the queue could be sent again, and the loss of a drained one would go unsaid. An open
    /// letter in the queue needs none, since it is archived anew.
    pub fn missing_entries(&self, earlier: &EarlierState) -> Vec<IndexEntry> {
        let entry = |letter: &&HandledLetter| {
            // Version 1 did not record the segment, and any name that is not there will do.
            let segment = letter.segment.clone().unwrap_or_else(|| keys::day(letter.sent_at));
            IndexEntry::new(&letter.message_id, segment, letter.incident, letter.sent_at)
        };
        let unobserved = self.unobserved.iter();
        let in_journal = unobserved.filter(|(key, _)| !self.unobserved_irreplaceable.contains(key));
        let mut entries: Vec<_> = in_journal.map(|(_, letter)| entry(letter)).collect();
        let lost =
            earlier.irreplaceable().filter(|(key, _)| self.unobserved_irreplaceable.contains(key));
        entries.extend(lost.map(|(_, entry)| entry.clone()));
        entries.sort_by(|a, b| (&a.segment, &a.message_id).cmp(&(&b.segment, &b.message_id)));
        entries
    }

    /// The entry as it should be.
    pub fn settle(&self, entry: &IndexEntry, counts: &Counts, now: Timestamp) -> IndexEntry {
        let key = entry.key();
        let mut entry = entry.clone();
        for (number, action, letter) in self.handled.get(&key).into_iter().flatten() {
            entry.close(letter, *number, action);
            entry.is_assumed = false;
        }
        if entry.sent_as.as_ref().is_some_and(|copy| self.returns.contains(&LetterKey::of(copy))) {
            entry.status = Status::Returned;
        } else if entry.status == Status::Returned && !self.earlier_attempts.contains(&key) {
            // Its return has lost its segment, and is linked again when it is archived anew.
            entry.status = if entry.is_erased() { Status::Erased } else { Status::Redriven };
        }
        if let Some((number, at)) = self.erasures.get(&key) {
            entry.erase(*number, *at);
            entry.is_assumed = false;
        }
        if let Some(original) = self.originals.get(&key) {
            entry.previous_attempt = Some((*original).into());
        }
        if let ReindexKind::Migration { last_mode, .. } = self.reindex.kind
            && is_forgotten(&entry)
        {
            let known = self.status_of_forgotten(&entry, counts, now);
            entry.is_assumed = known.is_none();
            entry.status = known.unwrap_or(closed_status(&entry, last_mode, now));
        }
        // Version 1 kept a letter open for up to a day longer. Those age later, and are reported.
        entry.aged(now.plus(-DAY)).unwrap_or(entry)
    }

    /// Nothing, if version 1's totals cannot tell.
    fn status_of_forgotten(
        &self,
        entry: &IndexEntry,
        counts: &Counts,
        now: Timestamp,
    ) -> Option<Status> {
        let day = day_of(entry);
        let drained = self.drained.get(&day).copied().unwrap_or(0);
        if drained > 0 {
            // With more candidates than were drained, some left the queue or were never committed,
            // and nothing says which.
            let candidates = self.candidates.get(&day).copied().unwrap_or(0);
            return (candidates <= drained).then_some(Status::Open);
        }
        if !is_past_open_time(entry, now) {
            return Some(Status::Left);
        }
        let incident = counts.incidents.get(&entry.incident_id).filter(|it| it.includes(entry))?;
        match (incident.left, incident.aged) {
            (0, _) => Some(Status::Aged),
            (_, 0) => Some(Status::Left),
            _ => None,
        }
    }
}

/// The likelier of the two statuses under which only `--from archive` sends a letter.
fn closed_status(entry: &IndexEntry, last_mode: Mode, now: Timestamp) -> Status {
    if last_mode == Mode::Drain && is_past_open_time(entry, now) {
        Status::Aged
    } else {
        Status::Left
    }
}

fn is_past_open_time(entry: &IndexEntry, now: Timestamp) -> bool {
    now >= entry.sent_at.plus(DRAINED_OPEN_FOR)
}

fn is_forgotten(entry: &IndexEntry) -> bool {
    entry.is_assumed && matches!(entry.status, Status::Left | Status::Aged)
}

fn day_of(entry: &IndexEntry) -> Day {
    (entry.incident_id, entry.sent_at.floor(DAY))
}

fn by_day(drained: &DrainedByDay) -> HashMap<Day, u64> {
    let days = drained.iter().flat_map(|(id, days)| days.iter().map(move |day| (id, day)));
    days.map(|(id, (day, open))| ((*id, *day), *open)).collect()
}
