//! Listing redrives and discards, and steering one from any machine.

use std::cmp::Reverse;

use dlo_model::{
    QueueArn, QueueRef,
    ledger::{Holder, Job, JobEnding, JobId, Ledger},
};
use dlo_redrive::{JobList, JobState, Redriver};
use dlo_store::no_incidents;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use crate::{OperationError, Operator, Viewer};

const QUEUES_AT_ONCE: usize = 16;

/// Its JSON is that of `dlo jobs --json`.
#[derive(Clone, Serialize)]
pub struct JobSummary {
    pub id: JobId,
    pub queue_arn: QueueArn,
    pub state: Stage,
    /// Whose `dlo` is running it.
    pub runner: Option<String>,
    pub ending: Option<JobEnding>,
    pub approved_by: String,
    pub approved_at: Timestamp,
    /// ARNs. A discard has none.
    pub destinations: Vec<String>,
    pub letters: u64,
    /// Sent, or discarded.
    pub handled: u64,
    pub returned: u64,
    pub waves_passed: u32,
    /// Those that have been sent, in whole or in part. A job with no waves has none.
    #[serde(skip)]
    pub waves: Vec<Wave>,
}

#[derive(Clone, Copy)]
pub struct Wave {
    /// The first is number 1.
    pub number: u32,
    pub letters: u64,
    pub stage: WaveStage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaveStage {
    Sending,
    /// It has been sent in full, and has not passed.
    Sent,
    Passed,
}

impl JobSummary {
    /// The wave that a person can tell to go on.
    pub fn watched_wave(&self) -> Option<u32> {
        let sent = self.waves.iter().find(|wave| wave.stage == WaveStage::Sent);
        sent.filter(|_| self.state != Stage::Ended).map(|wave| wave.number)
    }
}

fn waves_of(job: &Job) -> Vec<Wave> {
    if job.waves_sent == 0 {
        return Vec::new();
    }
    let wave = |number| Wave {
        number,
        letters: job.letters_of_wave(number),
        stage: if number <= job.waves_passed {
            WaveStage::Passed
        } else if number <= job.waves_sent {
            WaveStage::Sent
        } else {
            WaveStage::Sending
        },
    };
    (1..=job.waves_sent + 1).map(wave).filter(|wave| wave.letters > 0).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Running,
    Paused,
    Ended,
}

impl Viewer {
    /// Newest first.
    pub async fn jobs(&self, only: Option<&QueueRef>) -> Result<Vec<JobSummary>, OperationError> {
        let ledgers = self.ledgers(only, no_incidents).await?.ledgers;
        self.jobs_in(ledgers.iter().collect()).await
    }

    /// Those that are running or paused, newest first. A queue whose counts have none costs nothing.
    pub async fn unfinished_jobs(
        &self,
        ledgers: &[Ledger],
    ) -> Result<Vec<JobSummary>, OperationError> {
        let is_busy = |ledger: &&Ledger| ledger.counts.jobs.values().any(|job| job.end.is_none());
        let mut jobs = self.jobs_in(ledgers.iter().filter(is_busy).collect()).await?;
        jobs.retain(|job| job.state != Stage::Ended);
        Ok(jobs)
    }

    async fn jobs_in(&self, ledgers: Vec<&Ledger>) -> Result<Vec<JobSummary>, OperationError> {
        let reads: Vec<_> = ledgers.iter().map(|it| self.jobs_of(&it.counts.queue_arn)).collect();
        let mut all: Vec<_> = stream::iter(reads).buffered(QUEUES_AT_ONCE).try_concat().await?;
        all.sort_by_key(|job| Reverse(job.approved_at));
        Ok(all)
    }

    /// The job whose id starts with `given`.
    pub async fn job(
        &self,
        given: &str,
        only: Option<&QueueRef>,
    ) -> Result<JobSummary, OperationError> {
        let start = given.trim().to_ascii_lowercase();
        let mut found = self.jobs(only).await?;
        found.retain(|job| !start.is_empty() && job.id.to_string().starts_with(&start));
        match <[_; 1]>::try_from(found) {
            Ok([only]) => Ok(only),
            Err(found) if found.is_empty() => Err(OperationError::UnknownJob(start)),
            Err(_) => Err(OperationError::AmbiguousJob(start)),
        }
    }

    /// The same job as it stands now.
    pub async fn job_again(&self, job: &JobSummary) -> Result<JobSummary, OperationError> {
        let found = self.jobs_of(&job.queue_arn).await?.into_iter().find(|it| it.id == job.id);
        found.ok_or_else(|| OperationError::UnknownJob(job.id.to_string()))
    }

    async fn jobs_of(&self, queue: &QueueArn) -> Result<Vec<JobSummary>, OperationError> {
        let mut summaries = Vec::new();
        for (id, job) in JobList::read(&self.store, queue.name()).await?.jobs {
            let (state, runner) =
                match JobList::state(&self.store, queue.name(), id, &job, &self.deadline).await? {
                    JobState::Running(Holder::Person(name)) => (Stage::Running, Some(name)),
                    JobState::Running(_) => (Stage::Running, None),
                    JobState::Paused => (Stage::Paused, None),
                    JobState::Ended(_) => (Stage::Ended, None),
                };
            summaries.push(JobSummary {
                id,
                waves: waves_of(&job),
                queue_arn: queue.clone(),
                state,
                runner,
                ending: job.end.map(|end| end.how),
                approved_by: job.by,
                approved_at: job.approved_at,
                destinations: job.destinations,
                letters: job.letters,
                handled: job.handled,
                returned: job.returned,
                waves_passed: job.waves_passed,
            });
        }
        Ok(summaries)
    }
}

impl Operator {
    pub async fn continuation(&self, job: &JobSummary) -> Result<Redriver<'_>, OperationError> {
        Ok(Redriver::of_job(&self.locker, self.queue_of(job).await?, job.id).await?)
    }

    pub async fn cancel_job(&self, job: &JobSummary) -> Result<(), OperationError> {
        Ok(self.locker.cancel(&self.queue_of(job).await?, job.id).await?)
    }

    /// It fails unless that wave is the one being watched.
    pub async fn pass_wave(&self, job: &JobSummary, wave: u32) -> Result<(), OperationError> {
        Ok(self.locker.pass_wave(&self.queue_of(job).await?, job.id, wave).await?)
    }

    async fn queue_of(&self, job: &JobSummary) -> Result<QueueArn, OperationError> {
        self.queue(&QueueRef::Arn(job.queue_arn.clone())).await
    }
}
