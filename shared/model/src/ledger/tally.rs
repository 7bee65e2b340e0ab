//! The counts and the seen ids together, as a sweep changes them.

mod journal;

use jiff::Timestamp;

use super::{
    Counts, FINISHED_STAY, LetterKey, Page, PageRef,
    grouping::Grouping,
    seen::{Entry, Seen, State},
};
use crate::{DAY, Incident, IncidentId, Letter, Mode, Moment, diagnosis::Diagnosis};

/// A sweep reads every page before it starts.
const MAX_PAGES: usize = 64;
/// Stale entries that pages may carry in mid-sweep, so that rewriting them stays rare.
const STALE_ENTRIES_ALLOWED: usize = 10_000;

pub struct Tally {
    pub counts: Counts,
    seen: Seen,
    grouping: Grouping,
    finished: bool,
}

impl Tally {
    pub fn new(counts: Counts) -> Self {
        Self { grouping: Grouping::of(&counts), counts, seen: Seen::default(), finished: false }
    }

    /// Takes the pages that `counts.seen` names, in that order.
    pub fn load(&mut self, page: Page) {
        self.seen.load(page);
    }

    /// Notes that a letter is in the queue. Returns false if it has never been archived.
    pub fn recognise(&mut self, key: LetterKey, mode: Mode) -> bool {
        let Some(entry) = self.seen.get(key) else { return false };
        let Some(incident) = self.counts.incidents.get_mut(&entry.incident) else { return false };
        let state = match (entry.state, mode) {
            (State::Kept, Mode::Keep) | (State::Deleting, _) => return true,
            (State::Deleted, _) => State::Deleting,
            (State::Kept, Mode::Drain) => {
                incident.kept = incident.kept.saturating_sub(1);
                open(incident, entry.sent_at(), mode)
            }
            (State::Left, _) => {
                incident.left = incident.left.saturating_sub(1);
                open(incident, entry.sent_at(), mode)
            }
        };
        self.seen.set(key, Entry { state, ..entry });
        true
    }

    /// Looks at letters together before they are counted: only company tells an optional field
    /// from a missing one.
    pub fn preview<'d>(&mut self, letters: impl IntoIterator<Item = &'d Diagnosis>) {
        self.grouping.preview(&self.counts, letters);
    }

    /// Counts a letter that [`Self::recognise`] did not know.
    pub fn count(
        &mut self,
        key: LetterKey,
        letter: &Letter,
        diagnosis: &Diagnosis,
        mode: Mode,
        now: Timestamp,
    ) -> IncidentId {
        let (id, incident) = self.grouping.admit(&mut self.counts, letter, diagnosis, now);
        let sent_at = letter.sent_at().unwrap_or(now);
        let state = open(incident, sent_at, mode);
        self.seen.set(key, Entry { incident: id, sent_second: sent_at.as_second(), state });
        id
    }

    /// What is remembered of a letter. Of one long gone, nothing is.
    pub fn standing(&self, key: LetterKey) -> Option<(IncidentId, State)> {
        self.seen.get(key).map(|entry| (entry.incident, entry.state))
    }

    pub fn is_kept(&self, key: LetterKey) -> bool {
        self.seen.get(key).is_some_and(|entry| entry.state == State::Kept)
    }

    pub fn confirm_deleted(&mut self, key: LetterKey) {
        if let Some(entry) = self.seen.get(key) {
            self.seen.set(key, Entry { state: State::Deleted, ..entry });
        }
    }

    /// How many archived letters should still be in the queue, though this pass did not meet them.
    pub fn archived_but_unmet(&self, met: impl Fn(LetterKey) -> bool, now: Timestamp) -> u64 {
        let unexpired = |entry: Entry| now < entry.sent_at().plus(self.counts.retention);
        let unmet = |(key, entry): &(LetterKey, Entry)| {
            entry.state == State::Kept && !met(*key) && unexpired(*entry)
        };
        self.seen.iter().filter(unmet).count() as u64
    }

    /// Ends a pass. Returns how many letters have left the queue.
    ///
    /// A letter that was not `met` has left if the pass was `complete`, or if it is older than
    /// anything SQS can hold.
    pub fn finish(
        &mut self,
        met: impl Fn(LetterKey) -> bool,
        complete: bool,
        now: Timestamp,
    ) -> u64 {
        // A FIFO letter's 14 days start again when it is dead-lettered.
        let longest_life = if self.counts.queue_arn.name().is_fifo() { 29 } else { 15 };
        let horizon = now.plus(DAY * -longest_life);
        let mut gone: Vec<_> = (self.seen.iter())
            .filter(|(key, it)| it.state.may_be_queued() && !met(*key))
            .filter(|(_, it)| complete || it.sent_at() < horizon)
            .collect();
        gone.sort_unstable_by_key(|(key, it)| (it.sent_second, *key));

        let mut left = 0;
        for (key, entry) in gone {
            let state = if entry.state == State::Kept { State::Left } else { State::Deleted };
            if let (State::Left, Some(it)) = (state, self.counts.incidents.get_mut(&entry.incident))
            {
                it.left += 1;
                left += 1;
            }
            self.seen.set(key, Entry { state, ..entry });
        }
        self.seen.forget_gone_before(horizon);
        self.recount_kept();
        self.retire_incidents(now);
        self.finished = true;
        left
    }

    fn recount_kept(&mut self) {
        for incident in self.counts.incidents.values_mut() {
            incident.kept = 0;
            incident.oldest_kept_sent_at = None;
        }
        for (_, entry) in self.seen.iter().filter(|(_, entry)| entry.state == State::Kept) {
            if let Some(incident) = self.counts.incidents.get_mut(&entry.incident) {
                incident.add_kept(entry.sent_at());
            }
        }
    }

    fn retire_incidents(&mut self, now: Timestamp) {
        self.counts.incidents.retain(|_, incident| {
            incident.age(now);
            incident.finished_at.is_none_or(|at| now < at.plus(FINISHED_STAY))
        });
        self.grouping = Grouping::of(&self.counts);
    }

    pub fn has_unsaved(&self) -> bool {
        self.seen.unsaved() > 0
    }

    /// The page to store as `name` before the counts are next written, if one is needed.
    pub fn seal(&mut self, name: &str) -> Option<Page> {
        let stored: usize = self.counts.seen.iter().map(|page| page.entries).sum();
        let live = self.seen.worth_keeping();
        let stale = (stored + self.seen.unsaved()).saturating_sub(live);
        let allowed = if self.finished { live / 4 } else { live + STALE_ENTRIES_ALLOWED };

        let page = if stale > allowed || self.counts.seen.len() >= MAX_PAGES {
            self.counts.seen.clear();
            self.seen.whole_page()
        } else {
            self.seen.next_page()
        };
        (page.entries() > 0).then(|| {
            self.counts.seen.push(PageRef { name: name.to_owned(), entries: page.entries() });
            page
        })
    }
}

fn open(incident: &mut Incident, sent_at: Timestamp, mode: Mode) -> State {
    match mode {
        Mode::Keep => {
            incident.add_kept(sent_at);
            State::Kept
        }
        Mode::Drain => {
            incident.add_drained(sent_at);
            State::Deleting
        }
    }
}

#[cfg(test)]
mod tests;
