//! A letter's probable cause, from the Lambda invocations that began when it was received.

use std::iter::successors;

use dlo_model::{
    causes::{LoggedError, log::FailedInvocation},
    ledger::SourceSettings,
};
use jiff::{SignedDuration, Timestamp};

use crate::{
    evidence::Evidence,
    invocations::Progress,
    likeness::is_same_error,
    request::Search,
    span::{Span, after},
    targets::{Target, Targets},
};

/// How far the clocks of SQS and Lambda may differ.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_millis(30);
const COLD_START: SignedDuration = SignedDuration::from_secs(5);
const LATE_RETRY: SignedDuration = SignedDuration::from_secs(2);
/// How soon after a receive an invocation begins: usually, when Lambda is slow, and when it is cold.
const FIRST_STARTS: [SignedDuration; 3] =
    [SignedDuration::from_millis(100), SignedDuration::from_millis(500), COLD_START];
/// The same for the second attempt, which also waits to be received.
const RETRY_STARTS: [SignedDuration; 3] =
    [SignedDuration::from_millis(200), LATE_RETRY, SignedDuration::from_secs(10)];
/// Among more failures of other kinds than this, the nearest is too often a neighbour's.
const CROWD_SIZE: usize = 4;
const CROWD_REACH: SignedDuration = SignedDuration::from_secs(1);
/// Later attempts have drifted too far to be told by their time.
const MAX_ATTEMPTS: u32 = 10;
/// How many spans one letter can ask for, one after another.
pub const MAX_ROUNDS: usize = FIRST_STARTS.len() + RETRY_STARTS.len();

pub enum NoAnswer {
    /// Time tells nothing about this letter.
    Inconclusive,
    /// Every stream must be read for this span first.
    NeedsSurvey(Span),
    /// An invocation that began then has not been seen to end.
    StillRunning,
}

/// The failed invocations that the letter's first attempt can have been, all with one error.
pub fn suspects<'e>(
    target: &Target<'_>,
    search: &Search<'_>,
    targets: &Targets<'_>,
    evidence: &'e Evidence,
) -> Result<Vec<&'e FailedInvocation>, NoAnswer> {
    let first = target.windows.first_receive.ok_or(NoAnswer::Inconclusive)?;
    let judge = Judge { target, search, targets, evidence };
    let found = judge.earliest_failures(first, &FIRST_STARTS, |_| false)?;
    let error = &found[0].error;
    if judge.is_crowded(first, error) {
        return Err(NoAnswer::Inconclusive);
    }
    let others = match search.source.filter(|source| source.max_receive_count != Some(1)) {
        Some(source) => {
            let is_anothers = |failure: &FailedInvocation| {
                !is_same_error(&failure.error, error) && judge.fits_another(failure, source)
            };
            judge.earliest_failures(
                after(first, source.visibility_timeout),
                &RETRY_STARTS,
                is_anothers,
            )?
        }
        // No second attempt can expose a coincidence, so every cold start has to agree too.
        None => judge.failures(judge.window(first, COLD_START))?,
    };
    let is_confirmed = others.iter().all(|other| is_same_error(&other.error, error));
    if is_confirmed { Ok(found) } else { Err(NoAnswer::Inconclusive) }
}

struct Judge<'a, 'e> {
    target: &'a Target<'a>,
    search: &'a Search<'a>,
    targets: &'a Targets<'a>,
    evidence: &'e Evidence,
}

impl<'e> Judge<'_, 'e> {
    /// The failures of the shortest of `waits` that has any. There is at least one, and they agree.
    fn earliest_failures(
        &self,
        received: Timestamp,
        waits: &[SignedDuration],
        is_anothers: impl Fn(&FailedInvocation) -> bool,
    ) -> Result<Vec<&'e FailedInvocation>, NoAnswer> {
        for &wait in waits {
            let window = self.window(received, wait);
            let mut failures = self.failures(window)?;
            failures.retain(|failure| !is_anothers(failure));
            if !agree(&failures) || self.may_hide_a_failure(window) {
                break;
            }
            if !failures.is_empty() {
                return Ok(failures);
            }
        }
        Err(NoAnswer::Inconclusive)
    }

    /// A consumer that reports item failures can fail a letter in an invocation that succeeds,
    /// and one that is not a Lambda function has no invocations at all.
    fn may_hide_a_failure(&self, window: Span) -> bool {
        let has_success = self.starts(window).count() > self.all_failures(window).count();
        match self.search.consumer {
            Some(consumer) => consumer.reports_item_failures && has_success,
            None => has_success || (self.evidence.starts.is_empty() && self.evidence.has_errors),
        }
    }

    fn is_crowded(&self, received: Timestamp, error: &LoggedError) -> bool {
        let nearby = self.all_failures(Span::around(received, CROWD_REACH, CROWD_REACH));
        nearby.filter(|failure| !is_same_error(&failure.error, error)).nth(CROWD_SIZE).is_some()
    }

    /// Whether another letter was due when this began, and its first attempt had the same error.
    fn fits_another(&self, failure: &FailedInvocation, source: SourceSettings) -> bool {
        let Some(started_at) = failure.started_at else { return false };
        let attempts = source.max_receive_count.unwrap_or(MAX_ATTEMPTS).min(MAX_ATTEMPTS);
        let others = self.targets.all.iter().filter(|other| other.index != self.target.index);
        others.filter_map(|other| other.windows.first_receive).any(|first| {
            let receives =
                successors(Some(first), |at| Some(after(*at, source.visibility_timeout)));
            let mut receives = receives.take(attempts as usize).take_while(|at| *at <= started_at);
            let mut theirs = self.all_failures(self.window(first, FIRST_STARTS[0]));
            receives.any(|received| self.window(received, LATE_RETRY).holds(started_at))
                && theirs.any(|theirs| is_same_error(&theirs.error, &failure.error))
        })
    }

    fn window(&self, received: Timestamp, wait: SignedDuration) -> Span {
        let batching = self.search.consumer.map(|it| it.batching_window).unwrap_or_default();
        Span::around(received, CLOCK_SLACK, wait.saturating_add(batching))
    }

    /// Those that can have held the letter.
    fn failures(&self, window: Span) -> Result<Vec<&'e FailedInvocation>, NoAnswer> {
        if !self.evidence.surveyed.iter().any(|span| span.covers(window)) {
            return Err(NoAnswer::NeedsSurvey(window));
        }
        if self.starts(window).any(|progress| progress == Progress::Running) {
            return Err(NoAnswer::StillRunning);
        }
        let takes_one = self.search.consumer.is_some_and(|it| it.batch_size == 1);
        let is_anothers = |failure: &FailedInvocation| {
            takes_one && failure.culprit.as_deref().is_some_and(|id| !self.target.ids.contains(&id))
        };
        Ok(self.all_failures(window).filter(|failure| !is_anothers(failure)).collect())
    }

    fn starts(&self, window: Span) -> impl Iterator<Item = Progress> {
        let later = self.evidence.starts.range((window.from, String::new())..);
        later.take_while(move |((at, _), _)| *at <= window.to).map(|(_, progress)| *progress)
    }

    fn all_failures(&self, window: Span) -> impl Iterator<Item = &'e FailedInvocation> + use<'e> {
        let later = self.evidence.failures.range((window.from, String::new())..);
        later.take_while(move |((at, _), _)| *at <= window.to).map(|(_, failure)| failure)
    }
}

fn agree(failures: &[&FailedInvocation]) -> bool {
    failures.windows(2).all(|pair| is_same_error(&pair[0].error, &pair[1].error))
}
