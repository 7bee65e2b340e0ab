//! The jobs of a queue, as anyone on any machine can see and steer them.

use std::{collections::BTreeMap, time::Duration};

use dlo_model::{
    QueueArn, QueueName,
    ledger::{
        Action, ActionKind, Approval, Holder, Job, JobEnding, JobId, JobRunner, apply_to_jobs,
        keys::Scope,
    },
};
use dlo_runtime::Deadline;
use dlo_store::{Lease, Store, StoreError};
use dlo_sweep::QueueLock;

use crate::{Purpose, QueueLocker, RedriveError, Update};

/// A runner that is killed keeps its job for this long.
const RUNNER_LEASE: Duration = Duration::from_secs(15);
/// A runner notices a cancel before its next step, and then ends its turn.
const LONGEST_WAIT_FOR_RUNNER: Duration = Duration::from_mins(1);
const POLL: Duration = Duration::from_secs(1);

/// A queue's jobs, with every entry of the journal applied. Nothing is held to read them.
#[derive(Default)]
pub struct JobList {
    pub jobs: BTreeMap<JobId, Job>,
    /// The number of the last entry.
    pub(crate) journal_at: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum JobState {
    Running(Holder),
    /// No `dlo` is running it, so nothing is sent.
    Paused,
    Ended(JobEnding),
}

impl JobList {
    pub async fn read(store: &Store, queue: &QueueName) -> Result<Self, StoreError> {
        let Some(counts) = store.counts(queue).await?.stored.into_body() else {
            return Ok(Self::default());
        };
        let mut list = Self { jobs: counts.jobs, journal_at: counts.actions };
        while let Some(action) = store.action(queue, list.journal_at + 1).await? {
            list.journal_at += 1;
            apply_to_jobs(&mut list.jobs, list.journal_at, &action);
        }
        Ok(list)
    }

    pub async fn state(
        store: &Store,
        queue: &QueueName,
        id: JobId,
        job: &Job,
        deadline: &Deadline,
    ) -> Result<JobState, StoreError> {
        if let Some(end) = job.end {
            return Ok(JobState::Ended(end.how));
        }
        let stored = store.read::<JobRunner>(Scope::Job(queue, id)).await?;
        Ok(stored.holder(deadline.now()).map_or(JobState::Paused, JobState::Running))
    }
}

impl QueueLocker {
    pub(crate) async fn approval_of(
        &self,
        queue: &QueueName,
        id: JobId,
        job: &Job,
    ) -> Result<Approval, RedriveError> {
        match self.store.action(queue, job.approval).await?.map(|action| action.kind) {
            Some(ActionKind::Approve(approval)) => Ok(*approval),
            _ => Err(RedriveError::ApprovalIsLost(id)),
        }
    }

    /// Who runs a job. A lease shows that only by being renewed, since a killed runner leaves one.
    pub(crate) async fn runner_of(
        &self,
        queue: &QueueName,
        id: JobId,
    ) -> Result<Option<Holder>, RedriveError> {
        let mut first_revision = None;
        loop {
            let stored = self.store.read::<JobRunner>(Scope::Job(queue, id)).await?;
            let Some(holder) = stored.holder(self.deadline.now()) else { return Ok(None) };
            match first_revision {
                None => self.notify(Update::CheckingRunner(id)),
                Some(first) if first != stored.revision() => return Ok(Some(holder)),
                Some(_) if self.progress.is_stopped() => return Err(RedriveError::Interrupted),
                Some(_) => {}
            }
            first_revision.get_or_insert(stored.revision());
            tokio::time::sleep(POLL).await;
        }
    }

    /// From now on any earlier runner of the job fails to confirm its lease, and sends no more.
    pub(crate) async fn take_job(
        &self,
        queue: &QueueName,
        id: JobId,
    ) -> Result<Lease<JobRunner>, RedriveError> {
        let take = async || {
            let stored = self.store.read::<JobRunner>(Scope::Job(queue, id)).await?;
            let holder = Holder::Person(self.person.clone());
            let lease =
                self.store.offer_lease(&stored, holder, RUNNER_LEASE, &self.for_next_turn())?;
            lease.save(&JobRunner {}).await.map(|()| lease)
        };
        take().await.map_err(|error| match error {
            StoreError::Busy { holder, .. } => {
                RedriveError::JobIsRunning { job: id, runner: holder }
            }
            StoreError::Overtaken { .. } => {
                RedriveError::JobIsRunning { job: id, runner: Holder::Function }
            }
            other => other.into(),
        })
    }

    /// Writes into the journal with no lease on the queue. Returns the entry and its number.
    pub(crate) async fn append(
        &self,
        queue: &QueueName,
        after: u64,
        job: JobId,
        kind: ActionKind,
    ) -> Result<(u64, Action), StoreError> {
        let (by, at) = (self.person.clone(), self.deadline.now());
        let action = Action { v: Action::VERSION, by, at, job: Some(job), kind };
        Ok((self.store.append_action(queue, after, &action).await?, action))
    }

    /// Lets the wave that is being watched pass, on a person's word. `wave` is the one they saw.
    pub async fn pass_wave(
        &self,
        queue: &QueueArn,
        id: JobId,
        wave: u32,
    ) -> Result<(), RedriveError> {
        let (list, job) = self.unfinished(queue.name(), id).await?;
        // Said twice, or a moment late, it would pass a wave that nobody has seen.
        if job.waves_sent <= job.waves_passed || wave != job.waves_passed + 1 {
            return Err(RedriveError::NoWaveIsWatched(id));
        }
        self.append(queue.name(), list.journal_at, id, ActionKind::PassWaves(wave)).await?;
        Ok(())
    }

    /// It returns once the runner has stopped, so that no step is still under way.
    pub async fn cancel(&self, queue: &QueueArn, id: JobId) -> Result<(), RedriveError> {
        let (list, _) = self.unfinished(queue.name(), id).await?;
        self.append(queue.name(), list.journal_at, id, ActionKind::Cancel).await?;
        let patience = self.deadline.at_most(LONGEST_WAIT_FOR_RUNNER);
        let lease = loop {
            match self.take_job(queue.name(), id).await {
                Err(RedriveError::JobIsRunning { .. }) if !patience.remaining().is_zero() => {}
                taken => break taken?,
            }
            tokio::time::sleep(POLL).await;
        };
        let end = async |lock: &mut QueueLock| self.end_job(lock, id, JobEnding::Cancelled).await;
        let ended = self.hold(queue, Purpose::Ledger, end).await;
        lease.release(&JobRunner {}).await?;
        ended
    }

    /// For the holder of the job's lease. A job that has ended stays as it is.
    pub(crate) async fn end_job(
        &self,
        lock: &mut QueueLock,
        id: JobId,
        how: JobEnding,
    ) -> Result<(), RedriveError> {
        if lock.counts().jobs.get(&id).is_some_and(|job| job.end.is_none()) {
            lock.record(&self.person, Some(id), ActionKind::End(how)).await?;
        }
        Ok(())
    }

    pub(crate) async fn unfinished(
        &self,
        queue: &QueueName,
        id: JobId,
    ) -> Result<(JobList, Job), RedriveError> {
        let list = JobList::read(&self.store, queue).await?;
        let job = list.jobs.get(&id).filter(|job| job.end.is_none()).cloned();
        Ok((list, job.ok_or(RedriveError::JobHasEnded(id))?))
    }
}
