//! When no usual delay places a letter, the nearest failures of two attempts must all agree.

use std::iter::successors;

use dlo_model::{causes::log::FailedInvocation, ledger::SourceSettings};
use jiff::{SignedDuration, Timestamp};

use super::{
    delay::Habit,
    judge::{COLD_START, FIRST_STARTS, Failures, Judge, LATE_RETRY, NoAnswer, RETRY_STARTS},
    matching::MAX_ATTEMPTS,
};
use crate::{
    likeness::{agree, is_same_error},
    span::after,
};

/// Among more failures of other kinds than this, the nearest is too often a neighbour's.
const CROWD_SIZE: u32 = 4;

pub fn failures<'e>(judge: &Judge<'_, 'e>, first: Timestamp) -> Result<Failures<'e>, NoAnswer> {
    // A letter that is an exception to the usual delay can have been late by any amount.
    let waits: &[_] =
        if let Habit::Usual { .. } = judge.habit { &[COLD_START] } else { &FIRST_STARTS };
    let found = earliest(judge, first, waits, |_| false)?;
    let error = &found[0].error;
    if judge.crowd(first, error) > CROWD_SIZE {
        return Err(NoAnswer::Inconclusive);
    }
    let others = match judge.retrying_source() {
        Some(source) => {
            let is_anothers = |failure: &FailedInvocation| {
                !is_same_error(&failure.error, error) && fits_another(judge, failure, source)
            };
            earliest(judge, after(first, source.visibility_timeout), &RETRY_STARTS, is_anothers)?
        }
        // No second attempt can expose a coincidence, so every cold start has to agree too.
        None => judge.failures(judge.window(first, COLD_START))?,
    };
    let is_confirmed = others.iter().all(|other| is_same_error(&other.error, error));
    if is_confirmed { Ok(found) } else { Err(NoAnswer::Inconclusive) }
}

/// The failures of the shortest of `waits` that has any. There is at least one, and they agree.
fn earliest<'e>(
    judge: &Judge<'_, 'e>,
    received: Timestamp,
    waits: &[SignedDuration],
    is_anothers: impl Fn(&FailedInvocation) -> bool,
) -> Result<Failures<'e>, NoAnswer> {
    for &wait in waits {
        let window = judge.window(received, wait);
        let mut failures = judge.failures(window)?;
        failures.retain(|failure| !is_anothers(failure));
        if !agree(failures.iter().copied()) || judge.may_hide_a_failure(window) {
            break;
        }
        if !failures.is_empty() {
            return Ok(failures);
        }
    }
    Err(NoAnswer::Inconclusive)
}

/// Whether another letter was due when this began, and its first attempt had the same error.
fn fits_another(judge: &Judge<'_, '_>, failure: &FailedInvocation, source: SourceSettings) -> bool {
    let Some(started_at) = failure.started_at else { return false };
    let attempts = source.max_receive_count.unwrap_or(MAX_ATTEMPTS).min(MAX_ATTEMPTS);
    let others = judge.targets.all.iter().filter(|other| other.index != judge.target.index);
    others.filter_map(|other| other.windows.first_receive).any(|first| {
        let receives = successors(Some(first), |at| Some(after(*at, source.visibility_timeout)));
        let mut receives = receives.take(attempts as usize).take_while(|at| *at <= started_at);
        receives.any(|received| judge.window(received, LATE_RETRY).holds(started_at))
            && judge
                .all_failures(judge.window(first, FIRST_STARTS[0]))
                .any(|theirs| is_same_error(&theirs.error, &failure.error))
    })
}
