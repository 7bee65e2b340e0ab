//! What one lookup has learnt, and so what is to become of each letter.

use dlo_model::{
    Moment,
    ledger::{
        CauseSource, Counts, IndexEntry, NoCause, SegmentName, keys,
        lookup::{self, Answer, FLOOD_LETTERS, LOGS_WAIT, SAMPLE_LETTERS, Step, Wait},
    },
};
use jiff::Timestamp;

use super::search::Answers;
use crate::{LogAccess, log_access::Patience};

pub struct Round {
    pub answers: Answers,
    /// Whether more letters await their cause than can be looked up in time.
    pub is_flood: bool,
    /// The wait is over for the letters of earlier segments. With none, it is over for all.
    waits_from: Option<SegmentName>,
    defers_to_stack: bool,
    /// Why a letter whose source was not searched has no cause.
    if_no_answer: NoCause,
}

impl Round {
    pub fn new(
        answers: Answers,
        counts: &Counts,
        access: Option<&LogAccess>,
        now: Timestamp,
    ) -> Self {
        let looks_again = access.is_some_and(|access| access.patience() == Patience::LooksAgain);
        let most_looked_up = if looks_again { FLOOD_LETTERS } else { SAMPLE_LETTERS as u64 };
        Self {
            is_flood: counts.lookups.awaited > most_looked_up && !answers.found.is_empty(),
            waits_from: looks_again.then(|| keys::moment(now.plus(-LOGS_WAIT))),
            defers_to_stack: access.is_some_and(|access| access.defers_to_stack(&counts.profile)),
            if_no_answer: if access.is_some() { NoCause::Unfinished } else { NoCause::NoLogGroup },
            answers,
        }
    }

    /// For a letter from this source queue.
    pub fn next_step(&self, entry: &IndexEntry, source: &str) -> Step {
        let is_hopeless =
            !self.defers_to_stack && self.why_no_cause(entry, source).needs_a_person();
        let wait = if is_hopeless { Wait::IsOver } else { self.wait(entry) };
        lookup::next_step(entry.cause, self.answers.about(entry.key()), wait)
    }

    pub fn why_no_cause(&self, entry: &IndexEntry, source: &str) -> &NoCause {
        match (self.answers.sources.get(source), self.answers.about(entry.key())) {
            (Some(answer), Answer::NothingFound) => &answer.if_not_found,
            (Some(answer), _) => &answer.if_not_searched,
            (None, _) => &self.if_no_answer,
        }
    }

    pub fn was_searched(&self, entry: &IndexEntry) -> bool {
        self.answers.about(entry.key()) != Answer::NotSearched
    }

    /// Whether a letter that was not searched for may have to move all the same.
    pub fn may_move_unsearched(&self, entry: &IndexEntry) -> bool {
        let mut sources = self.answers.sources.values();
        let is_hopeless = sources.any(|answer| answer.if_not_searched.needs_a_person());
        entry.cause == CauseSource::Awaited
            && !self.was_searched(entry)
            && (self.is_flood || is_hopeless || self.wait(entry) == Wait::IsOver)
    }

    fn wait(&self, entry: &IndexEntry) -> Wait {
        let goes_on = self.waits_from.as_ref().is_some_and(|first| entry.segment >= *first);
        if goes_on { Wait::GoesOn } else { Wait::IsOver }
    }
}
