//! Making one event of what happened to many letters in one job, or in one hour.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{
    HOUR, IncidentId, Moment,
    ledger::{Action, JobId},
};
use jiff::Timestamp;

use super::{Milestone, TimelineEvent};

/// Events about letters, each with its first time and its number of letters.
#[derive(Default)]
pub struct Batches(BTreeMap<(Milestone, Option<Timestamp>), (Timestamp, u64)>);

impl Batches {
    pub fn add(&mut self, what: Milestone, at: Timestamp, letters: u64) {
        let has_job = matches!(
            what,
            Milestone::Redriven { job: Some(_), .. } | Milestone::Returned { job: Some(_) }
        );
        let hour = (!has_job).then(|| at.floor(HOUR));
        let (first_at, count) = self.0.entry((what, hour)).or_insert((at, 0));
        *first_at = at.min(*first_at);
        *count += letters;
    }

    pub fn merge(&mut self, other: Self) {
        for ((what, _), (at, letters)) in other.0 {
            self.add(what, at, letters);
        }
    }

    /// Adds to `jobs` the one that has redriven letters of the incident.
    pub fn add_action(
        &mut self,
        action: &Action,
        is_own: impl Fn(IncidentId) -> bool,
        jobs: &mut BTreeSet<JobId>,
    ) {
        for letter in action.letters().iter().filter(|letter| is_own(letter.incident)) {
            let (by, job) = (action.by.clone(), action.job);
            let what = match letter.redriven_to.clone() {
                Some(to) => {
                    jobs.extend(job);
                    Milestone::Redriven { by, to, job }
                }
                None => Milestone::Discarded { by },
            };
            self.add(what, action.at, 1);
        }
        for _ in action.erased().iter().filter(|letter| is_own(letter.incident)) {
            self.add(Milestone::Erased { by: action.by.clone() }, action.at, 1);
        }
    }

    pub fn into_events(self) -> impl Iterator<Item = TimelineEvent> {
        let batches = self.0.into_iter();
        batches.map(|((what, _), (at, count))| TimelineEvent { at, what, letters: Some(count) })
    }
}
