//! Weighs the evidence for each letter, strongest first.

use std::cell::OnceCell;

use dlo_model::causes::{
    Finding, LoggedError, Role, Tie,
    log::{FailedInvocation, Outcome},
};

use crate::{
    by_time::{self, Matching, NoAnswer, ONE_RECEIVE},
    evidence::{ErrorSearch, Evidence, IdSearch},
    request::Search,
    result::{LogContents, Lookup},
    targets::{Target, Targets},
};

pub struct Verdicts<'a> {
    search: &'a Search<'a>,
    targets: &'a Targets<'a>,
    evidence: &'a Evidence,
    /// Not needed when every letter is found by an id.
    matching: OnceCell<Matching<'a>>,
}

impl<'a> Verdicts<'a> {
    pub fn new(search: &'a Search<'a>, targets: &'a Targets<'a>, evidence: &'a Evidence) -> Self {
        Self { search, targets, evidence, matching: OnceCell::new() }
    }

    pub fn lookup(&self, target: &Target<'_>) -> Lookup {
        let known = &self.evidence.letters[target.index];
        if known.id_search == IdSearch::NotBegun {
            return Lookup::Unfinished;
        }
        let by_payload = known.payload_error.as_ref().map(|(at, error)| Finding {
            error: error.clone(),
            logged_at: *at,
            role: Role::Own,
            tie: Tie::PayloadId,
        });
        let is_complete =
            known.id_search == IdSearch::Complete && known.error_search != ErrorSearch::Incomplete;
        let nothing = if is_complete { Lookup::NothingFound } else { Lookup::Unfinished };
        let Some(attempt) = &known.last_attempt else {
            return match by_payload.map_or_else(|| self.by_time(target), Ok) {
                Ok(finding) => Lookup::Found(finding),
                Err(NoAnswer::Inconclusive) => nothing,
                Err(NoAnswer::NeedsSurvey(_) | NoAnswer::StillRunning) => Lookup::Unfinished,
            };
        };
        match &attempt.outcome {
            Outcome::Failed(role, error) => {
                let names_it = |it: &Finding| *role == Role::InBatch && it.error == *error;
                // In a busy log, a last attempt that came late can be too costly to find. The
                // error of an earlier one is then an inference.
                let tie = if known.id_search == IdSearch::Complete { Tie::Id } else { Tie::Time };
                let role = self.narrowed(*role, error);
                let by_id = Finding { error: error.clone(), logged_at: attempt.at, role, tie };
                Lookup::Found(by_payload.filter(names_it).unwrap_or(by_id))
            }
            Outcome::NoError => by_payload.map_or(nothing, Lookup::Found),
            Outcome::Unfinished => Lookup::Unfinished,
        }
    }

    pub fn log_contents(&self) -> LogContents {
        let letters = &self.evidence.letters;
        let is_complete = letters.iter().all(|it| it.error_search == ErrorSearch::Complete);
        if self.evidence.has_errors || !self.evidence.failures.is_empty() {
            LogContents::Errors
        } else if is_complete && !letters.is_empty() {
            LogContents::NoErrors
        } else {
            LogContents::NotKnown
        }
    }

    pub fn suspects(&self, target: &Target<'_>) -> Result<Vec<&'a FailedInvocation>, NoAnswer> {
        let Self { search, targets, evidence, .. } = *self;
        let matching = self.matching.get_or_init(|| Matching::of(search, targets, evidence));
        by_time::suspects(target, search, targets, evidence, matching)
    }

    fn by_time(&self, target: &Target<'_>) -> Result<Finding, NoAnswer> {
        let suspects = self.suspects(target)?;
        let failure = suspects.first().ok_or(NoAnswer::Inconclusive)?;
        let shows_culprit = |it: &&FailedInvocation| it.culprit.is_some();
        let role = if is_shared_by_batch(&failure.error) {
            Role::Own
        } else if suspects.iter().all(shows_culprit) {
            Role::Bystander
        } else if failure.ids.is_empty() && self.was_alone(target) {
            Role::Own
        } else {
            self.narrowed(Role::InBatch, &failure.error)
        };
        Ok(Finding {
            error: failure.error.clone(),
            logged_at: failure.failed_at,
            role,
            tie: Tie::Time,
        })
    }

    /// A batch fails as one, so a letter's companions are letters too, and were received with it.
    fn was_alone(&self, target: &Target<'_>) -> bool {
        let consumer = self.search.consumer;
        let batching = consumer.map(|it| it.batching_window).unwrap_or_default();
        let is_companion = |other: &Target<'_>| {
            let times = target.windows.first_receive.zip(other.windows.first_receive);
            other.index != target.index
                && times.is_some_and(|(one, other)| {
                    one.duration_since(other).abs() <= batching.max(ONE_RECEIVE)
                })
        };
        consumer.is_some_and(|it| it.batch_size == 1) || !self.targets.all.iter().any(is_companion)
    }

    /// A batch's error that quotes the payload of one letter was not thrown by the others.
    fn narrowed(&self, role: Role, error: &LoggedError) -> Role {
        let is_quoted = |other: &Target<'_>| {
            let tied = self.evidence.letters[other.index].payload_error.as_ref();
            tied.is_some_and(|(_, tied)| tied == error)
                && other.payload_ids.iter().any(|id| error.text.contains(id))
        };
        if role == Role::InBatch && self.targets.all.iter().any(is_quoted) {
            Role::Bystander
        } else {
            role
        }
    }
}

/// A timeout or a lack of memory.
fn is_shared_by_batch(error: &LoggedError) -> bool {
    matches!(error.class.as_deref(), Some("Sandbox.Timedout" | "Runtime.OutOfMemory"))
}
