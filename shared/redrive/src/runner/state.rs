//! A job in the hands of its runner.

use std::collections::{HashSet, VecDeque};

use dlo_model::{
    LetterKey,
    ledger::{ActionKind, Job, JobId, JobRunner, Profile, Waves},
};
use dlo_store::Lease;
use dlo_sweep::QueueLock;
use jiff::Timestamp;

use super::pending::PendingLetters;
use crate::{
    Outcome, Plan, QueueLocker, RedriveError, Request, StopReason,
    destination::{Routes, Sender},
    plan::ChosenLetter,
};

pub struct Runner<'a> {
    pub locker: &'a QueueLocker,
    pub request: &'a Request,
    pub plan: &'a Plan,
    /// It is right as far as it got, even after an error.
    pub outcome: &'a mut Outcome,
    pub lease: Lease<JobRunner>,
    pub stored: StoredJob,
    pub routes: Routes,
    pub sender: Sender,
    /// Letters that only the archive has. They are older than the kept ones, and go first.
    pub archived: PendingLetters<'a>,
    /// Letters that are sent only while they are held, in their order.
    pub kept: Vec<&'a ChosenLetter>,
    /// The FIFO letters that may still come within reach as those before them go.
    pub behind: Behind,
    /// Whether the last wave was watched until nothing could come back any more.
    pub is_all_processed: bool,
    /// The ids of the latest copies, and when they were sent.
    pub copies: VecDeque<(String, Timestamp)>,
}

#[derive(Default)]
pub struct Behind {
    pub letters: u64,
    /// Letters in the queue that have been found not to be the job's.
    pub passed_over: HashSet<LetterKey>,
}

/// The job as the counts and the rest of the journal have it.
pub struct StoredJob {
    pub id: JobId,
    pub job: Job,
    pub profile: Profile,
    journal_at: u64,
    /// Letters that others have sent, discarded or erased since the runner read their statuses.
    pub handled_by_others: HashSet<LetterKey>,
}

impl StoredJob {
    pub fn of(id: JobId, lock: &QueueLock) -> Result<Self, RedriveError> {
        let counts = lock.counts();
        let job = counts.jobs.get(&id).filter(|job| job.end.is_none());
        Ok(Self {
            id,
            job: job.ok_or(RedriveError::JobHasEnded(id))?.clone(),
            profile: counts.profile.clone(),
            journal_at: counts.actions,
            handled_by_others: HashSet::new(),
        })
    }

    /// Reads what has been written into the journal since.
    pub async fn catch_up(
        &mut self,
        locker: &QueueLocker,
        plan: &Plan,
    ) -> Result<(), RedriveError> {
        while let Some(action) = locker.store.action(plan.queue.name(), self.journal_at + 1).await?
        {
            self.journal_at += 1;
            if action.job == Some(self.id) {
                self.job.apply(&action);
            } else {
                let letters = action.handled_or_erased();
                self.handled_by_others.extend(letters.map(|it| LetterKey::of(&it.message_id)));
            }
        }
        Ok(())
    }

    /// The journal takes an entry with no lease, so what was sent is recorded even if ours is lost.
    pub async fn record(
        &mut self,
        locker: &QueueLocker,
        plan: &Plan,
        kind: ActionKind,
    ) -> Result<(), RedriveError> {
        let (number, action) =
            locker.append(plan.queue.name(), self.journal_at, self.id, kind).await?;
        if number > self.journal_at + 1 {
            return self.catch_up(locker, plan).await;
        }
        self.journal_at = number;
        self.job.apply(&action);
        Ok(())
    }
}

/// Notes in the counts that the job has a runner. Returns how many of its letters have come back.
pub fn attend(lock: &mut QueueLock, id: JobId, now: Timestamp) -> u64 {
    let Some(job) = lock.ledger.writer.counts.jobs.get_mut(&id) else { return 0 };
    job.attended_at = Some(now);
    job.returned
}

impl Runner<'_> {
    pub async fn catch_up(&mut self) -> Result<(), RedriveError> {
        self.stored.catch_up(self.locker, self.plan).await
    }

    pub fn note_returns(&mut self, returned: u64) {
        self.stored.job.returned = self.stored.job.returned.max(returned);
        self.outcome.returned = self.stored.job.returned;
    }

    pub fn has_waves(&self) -> bool {
        self.request.redrive().is_some_and(|options| options.pace.waves != Waves::None)
    }

    /// How many more letters may go before a wave is watched.
    pub fn quota(&self) -> u64 {
        if self.has_waves() { self.stored.job.room_in_wave() } else { u64::MAX }
    }

    pub fn has_letters(&self) -> bool {
        self.archived.count() > 0 || !self.kept.is_empty() || self.expects_more()
    }

    /// Whether letters that were behind others in their FIFO groups may now come within reach.
    pub fn expects_more(&self) -> bool {
        let approved = self.stored.job.handled + self.archived.count() + self.kept.len() as u64;
        self.behind.letters > 0 && self.request.has_room_after(approved)
    }

    pub fn reason_to_stop(&self) -> Option<StopReason> {
        let job = &self.stored.job;
        if self.request.redrive().is_some_and(|options| job.returned > options.pace.max_returns) {
            Some(StopReason::TooManyReturns)
        } else if job.cancelled_by.is_some() || job.end.is_some() {
            Some(StopReason::Cancelled)
        } else {
            self.locker.progress.is_stopped().then_some(StopReason::Interrupted)
        }
    }

    pub fn is_told_to_stop(&self) -> bool {
        matches!(self.reason_to_stop(), Some(StopReason::Cancelled | StopReason::Interrupted))
    }

    pub fn may_go_on(&self) -> bool {
        self.quota() > 0 && self.reason_to_stop().is_none()
    }
}
