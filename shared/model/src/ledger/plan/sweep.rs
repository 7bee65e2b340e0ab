//! Whether a scheduled sweep is worth its requests.
//!
//! SQS has no cursor, so every pass over a kept queue reads all of it.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Depth, HOUR, MINUTE, Mode, Moment, ledger::Counts};

/// A kept queue rests a minute for each this many letters, up to an hour.
const LETTERS_PER_MINUTE_OF_REST: u64 = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    Empty,
    Unchanged,
    DeepQueueResting,
}

pub fn skip(counts: Option<&Counts>, depth: Depth, mode: Mode, now: Timestamp) -> Option<Skip> {
    let has_work = |counts: &Counts| {
        counts.reindex.is_some()
            || counts.refile_at.is_some_and(|at| now >= at)
            || counts.lookups.awaited > 0
            || counts.jobs.values().any(|job| job.is_owed_a_sweep(now))
    };
    if counts.is_some_and(has_work) {
        return None;
    }
    let depth = depth.total();
    let nothing_known = counts.is_none_or(|it| !it.has_incidents() && it.shortfall().is_none());
    if depth == 0 && nothing_known {
        return Some(Skip::Empty);
    }

    let last = counts.filter(|it| !it.needs_sweep)?.last_sweep.as_ref()?;
    let could_do_better = last.shortfall.as_ref().is_some_and(|it| !it.reason.is_limit_of_keep());
    // Five minutes early, so that the schedule's next tick is still within the hour.
    if could_do_better || last.mode != mode || now >= last.finished_at.plus(HOUR - MINUTE * 5) {
        return None;
    }

    let rest = MINUTE * i32::try_from((depth / LETTERS_PER_MINUTE_OF_REST).min(60)).ok()?;
    let has_more_to_look_up =
        counts.is_some_and(|it| it.lookups.unconfirmed > 0 && it.lookups.was_fruitful);
    match mode {
        _ if has_more_to_look_up && now >= last.finished_at.plus(rest) => None,
        _ if depth == 0 && last.depth == 0 => Some(Skip::Empty),
        Mode::Keep if depth == last.depth => Some(Skip::Unchanged),
        // A queue that has doubled is news, however deep it is.
        Mode::Keep if depth / 2 < last.depth && now < last.finished_at.plus(rest) => {
            Some(Skip::DeepQueueResting)
        }
        Mode::Keep | Mode::Drain => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        examples::{self, NOW},
        ledger::{LastSweep, Reason, Shortfall},
    };

    fn after(minutes: i32, was: u64, is: u64, mode: Mode, reason: Option<Reason>) -> Option<Skip> {
        let mut counts = examples::ledger(&[("{}", 1)]).counts;
        let shortfall =
            reason.map(|reason| Shortfall { reason, unreached: 1, not_archived: 1, sweeps: 1 });
        counts.last_sweep = Some(LastSweep { finished_at: NOW, mode, depth: was, shortfall });
        let depth = Depth { visible: is, ..Depth::default() };
        skip(Some(&counts), depth, mode, NOW.plus(MINUTE * minutes))
    }

    #[test]
    fn an_unchanged_kept_queue_is_read_hourly() {
        assert_eq!(after(5, 7, 7, Mode::Keep, None), Some(Skip::Unchanged));
        assert_eq!(after(56, 7, 7, Mode::Keep, None), None);
        assert_eq!(after(5, 7, 8, Mode::Keep, None), None);
        assert_eq!(after(5, 7, 0, Mode::Keep, None), None);
    }

    #[test]
    fn a_deep_queue_rests_unless_it_doubles() {
        assert_eq!(after(5, 50_000, 50_010, Mode::Keep, None), Some(Skip::DeepQueueResting));
        assert_eq!(after(26, 50_000, 50_010, Mode::Keep, None), None);
        assert_eq!(after(5, 20_000, 50_000, Mode::Keep, None), None);
    }

    #[test]
    fn a_pass_that_fell_short_is_repeated_unless_it_would_again() {
        assert_eq!(after(5, 7, 7, Mode::Keep, Some(Reason::OutOfTime)), None);
        assert_eq!(
            after(5, 70, 70, Mode::Keep, Some(Reason::FifoGroupBlocked)),
            Some(Skip::Unchanged)
        );
    }

    #[test]
    fn drain_skips_only_an_empty_queue() {
        assert_eq!(after(5, 7, 7, Mode::Drain, None), None);
        assert_eq!(after(5, 0, 0, Mode::Drain, None), Some(Skip::Empty));
        assert_eq!(skip(None, Depth::default(), Mode::Drain, NOW), Some(Skip::Empty));
    }
}
