//! What an entry of the journal does to a job.

use std::collections::BTreeMap;

use super::{Action, ActionKind, Approval, Job, JobEnd, JobId};

/// Applies entry `number` to whichever job it is part of.
pub fn apply_to_jobs(jobs: &mut BTreeMap<JobId, Job>, number: u64, action: &Action) {
    let Some(id) = action.job else { return };
    if let ActionKind::Approve(approval) = &action.kind {
        jobs.insert(id, Job::approved(approval, number, action));
    } else if let Some(job) = jobs.get_mut(&id) {
        job.apply(action);
    }
}

impl Job {
    fn approved(approval: &Approval, number: u64, action: &Action) -> Self {
        Self {
            by: action.by.clone(),
            approved_at: action.at,
            approval: number,
            first_revision: 0,
            destinations: approval.destinations.clone(),
            letters: approval.keys().count() as u64,
            handled: 0,
            returned: 0,
            waves_sent: 0,
            waves_passed: 0,
            last_handled_at: None,
            retry_cycle: approval.retry_cycle,
            cancelled_by: None,
            end: None,
            attended_at: Some(action.at),
            is_concluded: false,
        }
    }

    /// For an entry that is part of this job.
    pub fn apply(&mut self, action: &Action) {
        match &action.kind {
            ActionKind::Letters(letters) => {
                self.handled += letters.len() as u64;
                self.last_handled_at = self.last_handled_at.max(Some(action.at));
                self.attended_at = self.attended_at.max(Some(action.at));
                self.is_concluded = false;
            }
            ActionKind::WatchWave(wave) => self.waves_sent = self.waves_sent.max(*wave),
            ActionKind::PassWaves(waves) => self.waves_passed = self.waves_passed.max(*waves),
            ActionKind::Cancel => self.cancelled_by = Some(action.by.clone()),
            ActionKind::End(how) => {
                self.end.get_or_insert(JobEnd { at: action.at, how: *how });
            }
            ActionKind::Approve(_)
            | ActionKind::Mute { .. }
            | ActionKind::Unmute { .. }
            | ActionKind::Erase(_)
            | ActionKind::PurgeThrough(_) => {}
        }
    }
}
