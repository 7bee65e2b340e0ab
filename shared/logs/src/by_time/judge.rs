//! What the log shows of the invocations that followed one of a letter's receives.

use dlo_model::{
    causes::{LoggedError, log::FailedInvocation},
    ledger::SourceSettings,
};
use jiff::{SignedDuration, Timestamp};

use super::{
    delay::{Delays, Habit},
    matching::FIRST_DELAYS,
};
use crate::{
    evidence::Evidence,
    invocations::Progress,
    likeness::is_same_error,
    request::Search,
    span::Span,
    targets::{Target, Targets},
};

/// How far the clocks of SQS and Lambda are taken to differ, until the log shows more.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_millis(30);
pub const COLD_START: SignedDuration = SignedDuration::from_secs(5);
pub const LATE_RETRY: SignedDuration = SignedDuration::from_secs(2);
/// How soon after a receive an invocation begins: usually, when Lambda is slow, and when it is cold.
pub const FIRST_STARTS: [SignedDuration; 3] =
    [SignedDuration::from_millis(100), SignedDuration::from_millis(500), COLD_START];
/// The same for the second attempt, which also waits to be received.
pub const RETRY_STARTS: [SignedDuration; 3] =
    [SignedDuration::from_millis(200), LATE_RETRY, SignedDuration::from_secs(10)];
pub const CROWD_REACH: SignedDuration = SignedDuration::from_secs(1);
/// With no more exceptions than this, an unknown consumer is taken to fail letters by throwing.
const MAX_EXCEPTIONS: f64 = 0.15;

pub enum NoAnswer {
    /// Time tells nothing about this letter.
    Inconclusive,
    /// Every stream must be read for this span first.
    NeedsSurvey(Span),
    /// An invocation that began then has not been seen to end.
    StillRunning,
}

pub type Failures<'e> = Vec<&'e FailedInvocation>;

pub struct Judge<'a, 'e> {
    pub target: &'a Target<'a>,
    pub search: &'a Search<'a>,
    pub targets: &'a Targets<'a>,
    pub evidence: &'e Evidence,
    pub habit: Habit,
}

impl<'e> Judge<'_, 'e> {
    /// When an invocation can have begun, if it was no more than `wait` late.
    pub fn window(&self, received: Timestamp, wait: SignedDuration) -> Span {
        let batching = self.search.consumer.map(|it| it.batching_window).unwrap_or_default();
        let (from, to) = match self.habit {
            Habit::TooFewToTell => (-CLOCK_SLACK, wait),
            Habit::Scattered | Habit::Ambiguous => (FIRST_DELAYS.from, FIRST_DELAYS.to.max(wait)),
            Habit::Usual { delays, .. } => {
                (delays.from - CLOCK_SLACK, delays.to.max(delays.from + wait))
            }
        };
        Delays { from, to: to.saturating_add(batching) }.after(received)
    }

    /// Those that can have held the letter.
    pub fn failures(&self, window: Span) -> Result<Failures<'e>, NoAnswer> {
        if !self.evidence.has_surveyed(window) {
            return Err(NoAnswer::NeedsSurvey(window));
        }
        if self.evidence.starts_in(window).any(|progress| progress == Progress::Running) {
            return Err(NoAnswer::StillRunning);
        }
        let takes_one = self.search.consumer.is_some_and(|it| it.batch_size == 1);
        let is_anothers = |failure: &FailedInvocation| {
            takes_one && failure.culprit.as_deref().is_some_and(|id| !self.target.ids.contains(&id))
        };
        Ok(self.all_failures(window).filter(|failure| !is_anothers(failure)).collect())
    }

    pub fn all_failures(
        &self,
        window: Span,
    ) -> impl Iterator<Item = &'e FailedInvocation> + use<'e> {
        self.evidence.failures_in(window).map(|(_, failure)| failure)
    }

    /// A consumer that reports item failures can fail a letter in an invocation that succeeds,
    /// and one that is not a Lambda function has no invocations at all.
    pub fn may_hide_a_failure(&self, window: Span) -> bool {
        let has_success =
            self.evidence.starts_in(window).count() > self.all_failures(window).count();
        match (self.search.consumer, self.habit) {
            (Some(consumer), _) => consumer.reports_item_failures && has_success,
            (None, Habit::Usual { exceptions, .. }) if exceptions <= MAX_EXCEPTIONS => false,
            (None, _) => {
                has_success || (self.evidence.starts.is_empty() && self.evidence.has_errors)
            }
        }
    }

    /// How many failures of other kinds began nearby.
    pub fn crowd(&self, received: Timestamp, error: &LoggedError) -> u32 {
        let nearby = self.all_failures(Span::around(received, CROWD_REACH, CROWD_REACH));
        nearby.map(|failure| u32::from(!is_same_error(&failure.error, error))).sum()
    }

    /// The source, if it is known and gives a letter a second attempt.
    pub fn retrying_source(&self) -> Option<SourceSettings> {
        self.search.source.filter(|source| source.max_receive_count != Some(1))
    }
}
