//! Applying what people did.

use jiff::SignedDuration;

use super::{LedgerWriter, working_set::CLOCK_SKEW};
use crate::{
    LetterKey, Moment,
    ledger::{
        Action, ActionKind, HandledLetter, Handling, INCIDENT_KEPT_FOR, Incident, IndexEntry, Mute,
        PageNumber, Place, Returns, Status, apply_to_jobs, keys,
    },
};

const HANDLINGS_KEPT: usize = 10;

impl LedgerWriter {
    /// The pages to load before `action` is applied.
    pub fn pages_for_action(&self, action: &Action) -> Vec<(PageNumber, String)> {
        let letters = action.handled_or_erased();
        let mut segments: Vec<_> = letters.flat_map(|letter| &letter.segment).collect();
        segments.dedup();
        self.pages_to_load(|_, page| segments.iter().any(|segment| page.covers(segment)))
    }

    /// A sweep can archive a return before it has read of the send. Those of these pages that have
    /// a copy which `action` sent must be loaded too.
    pub fn pages_with_possible_returns(&self, action: &Action) -> Vec<(PageNumber, String)> {
        let has_copies = action.letters().iter().any(|letter| letter.sent_as.is_some());
        let since = keys::moment(action.at.plus(-CLOCK_SKEW));
        let job = action.job.and_then(|id| self.counts.jobs.get(&id));
        let revision = job.map_or(0, |job| job.first_revision);
        self.pages_to_load(|_, page| {
            has_copies && page.last_segment >= since && !page.was_written_before(revision)
        })
    }

    /// Applies entry `number` of the journal.
    pub fn apply(&mut self, number: u64, action: &Action) {
        // A letter may have moved since its job read where it was.
        let mut action = action.clone();
        if let ActionKind::Letters(letters) = &mut action.kind {
            for letter in letters {
                let entry = self.entry(LetterKey::of(&letter.message_id));
                letter.incident = entry.map_or(letter.incident, |entry| entry.incident_id);
            }
        }
        self.apply_to_incidents(number, &action);
        for letter in action.letters() {
            self.close(letter, number, &action);
        }
        for letter in action.erased() {
            self.enter_if_uncommitted(letter);
            let key = LetterKey::of(&letter.message_id);
            self.update(key, |entry| entry.erase(number, action.at));
        }
    }

    /// Applies entry `number` to the jobs and to the incidents' history and mutes, and to no letter.
    pub fn apply_to_incidents(&mut self, number: u64, action: &Action) {
        self.counts.actions = number;
        apply_to_jobs(&mut self.counts.jobs, number, action);
        let incidents = &mut self.counts.incidents;
        match &action.kind {
            ActionKind::Letters(letters) => {
                for letter in letters {
                    if let Some(incident) = incidents.get_mut(&letter.incident) {
                        add_to_history(incident, letter, action);
                    }
                }
            }
            ActionKind::Mute { incident, until, per_hour } => {
                let (by, at) = (action.by.clone(), action.at);
                let mute = Mute { by, at, until: *until, per_hour: *per_hour };
                incidents.entry(*incident).and_modify(|incident| incident.mute = Some(mute));
            }
            ActionKind::Unmute { incident } => {
                incidents.entry(*incident).and_modify(|incident| incident.mute = None);
            }
            _ => {}
        }
    }

    /// Gives an entry to a letter that was stored and never committed, and is handled all the same.
    fn enter_if_uncommitted(&mut self, letter: &HandledLetter) {
        let key = LetterKey::of(&letter.message_id);
        let (None, Some(segment)) = (self.entry(key), letter.segment.clone()) else { return };
        if let Some(incident) = self.counts.incidents.get_mut(&letter.incident)
            // A much older one is of an earlier incident that had the same id.
            && letter.sent_at.plus(INCIDENT_KEPT_FOR) > incident.first_sent_at
        {
            incident.first_sent_at = incident.first_sent_at.min(letter.sent_at);
        }
        let entry = IndexEntry::new(&letter.message_id, segment, letter.incident, letter.sent_at);
        self.insert(key, IndexEntry { place: Place::Archive, is_assumed: true, ..entry });
    }

    fn close(&mut self, letter: &HandledLetter, number: u64, action: &Action) {
        let key = LetterKey::of(&letter.message_id);
        self.enter_if_uncommitted(letter);
        self.update(key, |entry| entry.close(letter, number, action));
        let Some(entry) = self.entry(key).cloned() else { return };
        self.expect_return(&entry);
        // A run that was frozen can write its entry after the copy has come back. If another run
        // has sent the letter meanwhile, only the copy that was recorded first is its next attempt.
        if let Some(copy) = entry.sent_as.as_deref().map(LetterKey::of) {
            self.link(copy, key);
        }
    }
}

impl IndexEntry {
    /// As entry `number` of the journal says. Nothing undoes a send.
    pub(crate) fn close(&mut self, letter: &HandledLetter, number: u64, action: &Action) {
        if self.sent_as.is_some() || matches!(self.status, Status::Redriven | Status::Returned) {
            return;
        }
        let status =
            if letter.redriven_to.is_some() { Status::Redriven } else { Status::Discarded };
        // A step that was under way can send an erased letter, whose copy must then be known too.
        if self.is_erased() {
            self.closed_as = Some(status);
        } else {
            self.status = status;
        }
        if self.place == Place::Queue {
            self.place = Place::Deleting;
        }
        self.closed_at = Some(action.at);
        self.job = action.job;
        self.action = Some(number);
        self.sent_as = letter.sent_as.as_deref().map(Box::from);
    }
}

fn add_to_history(incident: &mut Incident, letter: &HandledLetter, action: &Action) {
    let is_same_run = |handling: &&mut Handling| match action.job {
        Some(_) => handling.job == action.job,
        None => {
            handling.is_under_way
                && handling.by == action.by
                && handling.redriven_to == letter.redriven_to
        }
    };
    // Later than the last, whatever this laptop's clock says, or it would never be news.
    let last = incident.handlings.iter().map(|it| it.at.plus(SignedDuration::from_millis(1))).max();
    let at = last.map_or(action.at, |earliest| earliest.max(action.at));
    if let Some(handling) = incident.handlings.iter_mut().find(is_same_run) {
        handling.letters += 1;
        if !handling.is_under_way {
            // Its job was paused and told of, and has been continued.
            handling.at = at;
            handling.is_under_way = true;
            handling.concluded_at = None;
        }
        return;
    }
    incident.handlings.push(Handling {
        by: action.by.clone(),
        at,
        letters: 1,
        redriven_to: letter.redriven_to.clone(),
        is_under_way: true,
        job: action.job,
        returns: Returns::default(),
        concluded_at: None,
    });
    incident.handlings.drain(..incident.handlings.len().saturating_sub(HANDLINGS_KEPT));
}
