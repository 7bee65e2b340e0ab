//! Finishing a redrive's story, whether or not a `dlo` is still running.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::LedgerWriter;
use crate::{
    Moment,
    ledger::{Counts, DRAINED_OPEN_FOR, Handling, Job, JobEnding, JobId},
};

const ENDED_JOBS_KEPT: usize = 20;

impl LedgerWriter {
    /// Makes news of the jobs that have stopped, and of the outcomes that have become known.
    pub(super) fn conclude_jobs(&mut self, now: Timestamp) {
        let Counts { incidents, jobs, .. } = &mut self.counts;
        for handling in incidents.values_mut().flat_map(|incident| &mut incident.handlings) {
            let job = handling.job.and_then(|id| jobs.get(&id));
            handling.is_under_way &= job.is_some_and(|job| job.is_under_way(now));
        }
        let due = self.counts.jobs.iter().filter(|(_, job)| job.is_owed_a_sweep(now));
        for (id, job) in due.map(|(id, job)| (*id, job.clone())).collect::<Vec<_>>() {
            self.conclude(id, &job, now);
        }
        self.forget_old_jobs(now);
    }

    fn conclude(&mut self, id: JobId, job: &Job, now: Timestamp) {
        if let Some(outcome_at) = job.outcome_at() {
            let was_watched = job.end.is_some_and(|end| end.how == JobEnding::Passed);
            let was_swept =
                self.counts.last_sweep.as_ref().is_some_and(|it| it.finished_at >= outcome_at);
            if !(was_watched || was_swept)
                || handlings(&mut self.counts, id).any(|it| it.returns.awaited > 0)
            {
                return;
            }
            // A return may be among letters that no sweep has reached, and then nothing is claimed.
            if was_watched || self.counts.not_archived() == 0 {
                handlings(&mut self.counts, id)
                    .for_each(|handling| handling.concluded_at = Some(now));
            }
        }
        self.counts.jobs.entry(id).and_modify(|job| job.is_concluded = true);
    }

    fn forget_old_jobs(&mut self, now: Timestamp) {
        let jobs = &mut self.counts.jobs;
        // By then none of a paused job's letters is open.
        jobs.retain(|_, job| {
            now < job.approved_at.plus(DRAINED_OPEN_FOR * 2) || job.is_under_way(now)
        });
        let over = jobs.iter().filter(|(_, job)| job.end.is_some() && job.is_concluded);
        let mut over: Vec<_> = over.map(|(id, job)| (Reverse(job.approval), *id)).collect();
        over.sort_unstable();
        for (_, id) in over.iter().skip(ENDED_JOBS_KEPT) {
            jobs.remove(id);
        }
    }

    /// The journal does not say which letters came back, so a rebuild claims no outcome.
    pub(super) fn forget_outcomes(&mut self) {
        for job in self.counts.jobs.values_mut() {
            job.retry_cycle = None;
        }
    }
}

fn handlings(counts: &mut Counts, job: JobId) -> impl Iterator<Item = &mut Handling> {
    let all = counts.incidents.values_mut().flat_map(|incident| &mut incident.handlings);
    all.filter(move |handling| handling.job == Some(job))
}
