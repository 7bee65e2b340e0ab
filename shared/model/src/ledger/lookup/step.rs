//! What becomes of a letter after a search of the log.

use jiff::{SignedDuration, Timestamp};

use crate::{
    MINUTE, Moment,
    ledger::{CauseSource, Counts},
};

/// Logs arrive late, so for this long a letter with no cause is looked up again, and not told of.
pub const LOGS_WAIT: SignedDuration = SignedDuration::from_mins(5);
/// Each look begins with a pass over the queue, so a deep queue waits longer for it.
const LETTERS_PER_MINUTE_OF_DELAY: u64 = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Found,
    NothingFound,
    NotSearched,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    GoesOn,
    /// The letter has waited long enough, or the log cannot be read.
    IsOver,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Stay,
    FileByFinding,
    /// As "cause not known".
    FileByShape,
    FileByShapeAndGoOnLooking,
    /// It keeps the cause of its flood's sample, and is not looked up again.
    KeepInference,
}

pub fn next_step(cause: CauseSource, answer: Answer, wait: Wait) -> Step {
    use CauseSource::{Awaited, Pending, Presumed};
    match (cause, answer, wait) {
        (Awaited | Pending | Presumed, Answer::Found, _) => Step::FileByFinding,
        (Awaited | Pending, Answer::NothingFound, Wait::IsOver) => Step::FileByShape,
        (Presumed, Answer::NothingFound, Wait::IsOver) => Step::KeepInference,
        (Awaited, Answer::NotSearched, Wait::IsOver) => Step::FileByShapeAndGoOnLooking,
        _ => Step::Stay,
    }
}

/// How long from now to look again for letters that are still awaited. Nothing, if a nudge is on
/// its way: a second would begin a second chain of looks.
pub fn next_look(counts: &Counts, now: Timestamp) -> Option<SignedDuration> {
    let is_nudged = counts.lookups.nudge_at.is_some_and(|at| at > now && at <= now.plus(LOGS_WAIT));
    let depth = counts.last_sweep.as_ref().map_or(0, |last| last.depth);
    let minutes = i32::try_from(depth / LETTERS_PER_MINUTE_OF_DELAY).unwrap_or(i32::MAX);
    let delay = MINUTE.saturating_mul(minutes).clamp(MINUTE, LOGS_WAIT);
    (counts.lookups.awaited > 0 && !is_nudged).then_some(delay)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::{self, NOW};

    #[test]
    fn a_letter_is_called_unknown_only_after_the_wait() {
        use {Answer::*, CauseSource::*, Wait::*};
        for (cause, answer, wait, expected) in [
            (Awaited, Found, GoesOn, Step::FileByFinding),
            (Awaited, NothingFound, GoesOn, Step::Stay),
            (Awaited, NothingFound, IsOver, Step::FileByShape),
            (Awaited, NotSearched, GoesOn, Step::Stay),
            (Awaited, NotSearched, IsOver, Step::FileByShapeAndGoOnLooking),
            (Pending, NotSearched, IsOver, Step::Stay),
            (Presumed, Found, IsOver, Step::FileByFinding),
            (Presumed, NothingFound, IsOver, Step::KeepInference),
            // Another run has found it meanwhile.
            (Seen, NothingFound, IsOver, Step::Stay),
        ] {
            assert_eq!(next_step(cause, answer, wait), expected, "{cause:?} {answer:?} {wait:?}");
        }
    }

    #[test]
    fn only_one_nudge_is_ever_on_its_way() {
        let mut counts = examples::empty_counts();
        assert_eq!(next_look(&counts, NOW), None);
        counts.lookups.awaited = 1;
        assert_eq!(next_look(&counts, NOW), Some(MINUTE));
        counts.lookups.nudge_at = Some(NOW.plus(MINUTE));
        assert_eq!(next_look(&counts, NOW), None);
        assert_eq!(next_look(&counts, NOW.plus(MINUTE)), Some(MINUTE));
    }
}
