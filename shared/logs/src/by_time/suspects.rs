//! Finds a letter's invocation at the delay that the other letters have, or else nearest in time.

use std::ptr;

use jiff::Timestamp;

use super::{
    delay::{Habit, MIN_MOMENTS},
    judge::{CROWD_REACH, FIRST_STARTS, Failures, Judge, NoAnswer, RETRY_STARTS},
    matching::{FIRST_DELAYS, Matching},
    nearest,
};
use crate::{
    evidence::Evidence,
    likeness::is_same_error,
    request::Search,
    span::after,
    targets::{Target, Targets},
};

/// The highest chance that a letter began late, and that another's failure took its usual place.
const MAX_RISK: f64 = 0.025;
/// How many spans one letter can ask for, one after another.
pub const MAX_ROUNDS: usize = 1 + FIRST_STARTS.len() + RETRY_STARTS.len();

/// The failed invocations that the letter's first attempt can have been, all with one error.
pub fn suspects<'e>(
    target: &Target<'_>,
    search: &Search<'_>,
    targets: &Targets<'_>,
    evidence: &'e Evidence,
    matching: &Matching<'e>,
) -> Result<Failures<'e>, NoAnswer> {
    let first = target.windows.first_receive.ok_or(NoAnswer::Inconclusive)?;
    let judge = Judge { target, search, targets, evidence, habit: matching.habit };
    let to_learn_from = FIRST_DELAYS.after(first);
    if targets.all.len() >= MIN_MOMENTS && !evidence.has_surveyed(to_learn_from) {
        return Err(NoAnswer::NeedsSurvey(
            to_learn_from.joined(judge.window(first, FIRST_STARTS[0])),
        ));
    }
    match at_usual_delay(&judge, first, matching)? {
        Some(found) => confirmed_by_retry(&judge, first, found),
        None => nearest::failures(&judge, first),
    }
}

fn at_usual_delay<'e>(
    judge: &Judge<'_, 'e>,
    first: Timestamp,
    matching: &Matching<'e>,
) -> Result<Option<Failures<'e>>, NoAnswer> {
    let Habit::Usual { delays, exceptions } = judge.habit else { return Ok(None) };
    let window = delays.after(first);
    let mut found = judge.failures(window)?;
    let matched = matching.suspects(first).unwrap_or_default();
    found.retain(|failure| matched.iter().any(|it| ptr::eq(*it, *failure)));
    let Some(failure) = found.first() else { return Ok(None) };
    let share_of_crowd = window.length().div_duration_f64(CROWD_REACH * 2);
    let risk = exceptions * f64::from(judge.crowd(first, &failure.error)) * share_of_crowd;
    Ok((risk <= MAX_RISK && !judge.may_hide_a_failure(window)).then_some(found))
}

/// The error must come again when the second attempt was due, if there was one.
fn confirmed_by_retry<'e>(
    judge: &Judge<'_, 'e>,
    first: Timestamp,
    found: Failures<'e>,
) -> Result<Failures<'e>, NoAnswer> {
    let Some(source) = judge.retrying_source() else { return Ok(found) };
    for wait in RETRY_STARTS {
        let retries =
            judge.failures(judge.window(after(first, source.visibility_timeout), wait))?;
        if retries.iter().any(|retry| is_same_error(&retry.error, &found[0].error)) {
            return Ok(found);
        }
    }
    Err(NoAnswer::Inconclusive)
}
