//! Pairs the receives of many letters with failed invocations, by the delay that they share.
//! An invocation serves one receive, so each pair that is certain narrows the choice for others.

use std::collections::{BTreeMap, HashMap, HashSet};

use dlo_model::causes::log::FailedInvocation;
use jiff::{SignedDuration, Timestamp};

use super::delay::{Delays, Habit, learn};
use crate::{
    evidence::{Evidence, InvocationKey},
    likeness::{agree, is_same_error},
    request::Search,
    span::after,
    targets::Targets,
};

/// The messages of one receive can be dated this far apart.
pub const ONE_RECEIVE: SignedDuration = SignedDuration::from_millis(5);
/// Where the usual delay from a receive to its invocation is looked for.
pub const FIRST_DELAYS: Delays = Delays::millis(-500, 1_000);
/// The same, from a visibility timeout after one attempt to the next.
const RETRY_DELAYS: Delays = Delays::millis(-500, 2_000);
/// Later attempts have drifted too far to be told by their time.
pub const MAX_ATTEMPTS: u32 = 10;
/// A claim can settle an earlier receive, which the next pass takes up.
const PASSES: usize = 3;

type Failure<'e> = (&'e InvocationKey, &'e FailedInvocation);

pub struct Matching<'e> {
    pub habit: Habit,
    /// By the time of a receive, the failures that are left for it.
    suspects: BTreeMap<Timestamp, Vec<&'e FailedInvocation>>,
}

impl<'e> Matching<'e> {
    pub fn of(search: &Search<'_>, targets: &Targets<'_>, evidence: &'e Evidence) -> Self {
        let mut receives: Vec<_> =
            targets.all.iter().filter_map(|it| it.windows.first_receive).collect();
        receives.sort();
        receives.dedup_by(|later, first| *later <= after(*first, ONE_RECEIVE));
        receives.retain(|at| evidence.has_surveyed(FIRST_DELAYS.after(*at)));
        let starts = |at| evidence.failures_in(FIRST_DELAYS.after(at)).map(|(key, _)| key.0);
        let samples: Vec<_> = receives.iter().map(|&at| (at, starts(at).collect())).collect();
        let habit = learn(&samples, FIRST_DELAYS);
        let Habit::Usual { delays, .. } = habit else {
            return Self { habit, suspects: BTreeMap::new() };
        };

        let mut claims = Claims { evidence, delays, retries: None, owners: HashMap::new() };
        claims.retries = claims.learn_retries(search, &receives);
        for _ in 0..PASSES {
            receives.iter().for_each(|&receive| claims.claim(receive));
        }
        // When a receive is left with nothing, what was taken from it may have been its own.
        let bereft = receives.iter().filter(|at| claims.left_for(**at).is_empty());
        let contested = bereft.flat_map(|at| evidence.failures_in(delays.after(*at)));
        let contested: HashSet<_> = contested.map(|(key, _)| key).collect();
        let suspects = receives.iter().map(|&receive| {
            let mut left = claims.left_for(receive);
            if left.iter().any(|(key, _)| contested.contains(key)) {
                left.clear();
            }
            (receive, left.into_iter().map(|(_, failure)| failure).collect())
        });
        Self { habit, suspects: suspects.collect() }
    }

    /// The failures that the receive can have led to, if there are some and they have one error.
    pub fn suspects(&self, received: Timestamp) -> Option<&[&'e FailedInvocation]> {
        let (at, suspects) = self.suspects.range(..=received).next_back()?;
        let is_clear = !suspects.is_empty() && agree(suspects.iter().copied());
        (is_clear && received <= after(*at, ONE_RECEIVE)).then_some(suspects)
    }
}

#[derive(Clone, Copy)]
struct Retries {
    count: u32,
    visibility_timeout: SignedDuration,
    delays: Delays,
}

struct Claims<'e> {
    evidence: &'e Evidence,
    delays: Delays,
    retries: Option<Retries>,
    /// The first receive of the letters that each invocation is known to have held.
    owners: HashMap<&'e InvocationKey, Timestamp>,
}

impl<'e> Claims<'e> {
    fn learn_retries(&self, search: &Search<'_>, receives: &[Timestamp]) -> Option<Retries> {
        let source = search.source?;
        let count = source.max_receive_count?.checked_sub(1).filter(|count| *count > 0)?;
        let visibility_timeout = source.visibility_timeout;
        let mut retries = Retries {
            count: count.min(MAX_ATTEMPTS - 1),
            visibility_timeout,
            delays: RETRY_DELAYS,
        };
        let sample = |receive: &Timestamp| {
            let first = only_one(&self.left_for(*receive))?;
            let due = after(first.0.0, visibility_timeout);
            let starts = self.repeats(first, retries).map(|(key, _)| key.0);
            self.evidence.has_surveyed(RETRY_DELAYS.after(due)).then(|| (due, starts.collect()))
        };
        let samples: Vec<_> = receives.iter().filter_map(sample).collect();
        let Habit::Usual { delays, .. } = learn(&samples, RETRY_DELAYS) else { return None };
        retries.delays = delays;
        Some(retries)
    }

    /// Takes the receive's invocation and then those of its retries, as far as each is certain.
    fn claim(&mut self, receive: Timestamp) {
        let mut choice = self.left_for(receive);
        for _ in 0..=self.retries.map_or(0, |retries| retries.count) {
            let Some(attempt) = only_one(&choice) else { return };
            self.owners.insert(attempt.0, receive);
            let repeats =
                self.retries.into_iter().flat_map(|retries| self.repeats(attempt, retries));
            choice = repeats.filter(|it| self.is_open_to(receive, *it)).collect();
        }
    }

    /// Where errors differ, one that came again when the retry was due is preferred.
    fn left_for(&self, receive: Timestamp) -> Vec<Failure<'e>> {
        let usual = self.evidence.failures_in(self.delays.after(receive));
        let mut left: Vec<_> = usual.filter(|it| self.is_open_to(receive, *it)).collect();
        if let Some(retries) = self.retries
            && !agree(left.iter().map(|(_, failure)| *failure))
        {
            let came_again = |it: &Failure<'e>| self.repeats(*it, retries).next().is_some();
            if left.iter().any(came_again) {
                left.retain(came_again);
            }
        }
        left
    }

    fn is_open_to(&self, receive: Timestamp, (key, _): Failure<'e>) -> bool {
        self.owners.get(key).is_none_or(|owner| *owner == receive)
    }

    /// The failures that can be this one's retry.
    fn repeats(
        &self,
        (key, failure): Failure<'e>,
        retries: Retries,
    ) -> impl Iterator<Item = Failure<'e>> + use<'e> {
        let due = retries.delays.after(after(key.0, retries.visibility_timeout));
        self.evidence
            .failures_in(due)
            .filter(|(_, later)| is_same_error(&later.error, &failure.error))
    }
}

/// Failures that began together and say the same are as good as each other.
fn only_one<'e>(failures: &[Failure<'e>]) -> Option<Failure<'e>> {
    let (first, last) = (failures.first()?, failures.last()?);
    (first.0.0 == last.0.0 && agree(failures.iter().map(|(_, failure)| *failure))).then_some(*first)
}
