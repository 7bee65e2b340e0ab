//! What people do with `dlo`.

use std::{sync::Arc, time::Duration};

use dlo_logs::Logs;
use dlo_model::{IncidentId, QueueRef, ledger::Pace};
use dlo_operations::{
    JobSummary, OperationError, Operator, Viewer,
    erase::{Eraser, Receipt},
};
use dlo_redrive::{Filter, LetterSource, Operation, Outcome, Plan, RedriveOptions, Request};
use dlo_store::History;
use dlo_sweep::{LogAccess, Patience, Policy, Progress, Searcher};
use tokio::time::sleep;

use super::{
    deployment::{LOG_GROUP, Stack},
    process::Process,
    trace::{Erasure, Errand, Role},
};

const TIME_AT_PROMPT: Duration = Duration::from_secs(45);

#[derive(Debug, Clone, Copy)]
pub enum Steering {
    Cancel,
    GoOn,
}

impl Stack {
    /// `dlo redrive` or `dlo discard`. Nothing, if it died or failed.
    pub async fn carry_out(&self, errand: Errand) -> Option<Outcome> {
        let (process, operator) = self.start_dlo(Role::Person(errand.clone()));
        let work = async {
            let queue = operator.queue(&self.queue_ref()).await?;
            let (redriver, mut outcome) =
                (operator.redriver(queue, request_of(&errand)), Outcome::default());
            if errand.is_asked_first {
                let plan = redriver.plan().await?;
                sleep(TIME_AT_PROMPT).await;
                redriver.carry_out(&plan, &mut outcome).await?;
            } else {
                redriver.run(|_| {}, &mut outcome).await?;
            }
            Ok::<_, OperationError>(outcome)
        };
        let ended = process.perform(Box::pin(work)).await?;
        process.note(format_args!("ends with {ended:?}"));
        process.put_late();
        ended.ok()
    }

    /// `dlo jobs --all`, for when nothing goes wrong.
    pub async fn jobs(&self) -> Vec<JobSummary> {
        self.start_dlo(Role::Onlooker).1.viewer.jobs(None).await.unwrap()
    }

    /// `dlo jobs continue`, for when nothing goes wrong.
    pub async fn continue_job(&self, job: &JobSummary) -> Result<Outcome, OperationError> {
        let (_, operator) = self.start_dlo(Role::Onlooker);
        let mut outcome = Outcome::default();
        Box::pin(operator.continuation(job).await?.run(|_| {}, &mut outcome)).await?;
        Ok(outcome)
    }

    /// `dlo jobs cancel` or `dlo jobs go-on`, for the newest job that has not ended.
    pub async fn steer(&self, steering: Steering) {
        let (process, operator) = self.start_dlo(Role::Onlooker);
        let work = async {
            let jobs = operator.viewer.jobs(None).await?;
            match (jobs.iter().find(|job| job.ending.is_none()), steering) {
                (Some(job), Steering::Cancel) => operator.cancel_job(job).await,
                (Some(job), Steering::GoOn) => operator.pass_wave(job, job.waves_passed + 1).await,
                (None, _) => Ok(()),
            }
        };
        if let Some(ended) = process.perform(Box::pin(work)).await {
            process.note(format_args!("ends {steering:?} with {ended:?}"));
        }
    }

    pub async fn rebuild(&self) {
        let (process, operator) = self.start_dlo(Role::Rebuild);
        let work =
            async { operator.rebuild(&operator.queue(&self.queue_ref()).await?, None).await };
        if let Some(ended) = process.perform(Box::pin(work)).await {
            process.note(format_args!("ends with {:?}", ended.map(|rebuilt| rebuilt.letters)));
        }
    }

    /// `dlo erase`. Nothing, if it died or failed.
    pub async fn erase(&self, erasure: Erasure, at_prompt: Duration) -> Option<Receipt> {
        let (process, operator) = self.start_dlo(Role::Eraser(erasure.clone()));
        let filter = match erasure {
            Erasure::Text(text) => Filter { text: text.parse().ok(), ..Filter::default() },
            Erasure::MessageId(id) => Filter { message_ids: vec![id], ..Filter::default() },
        };
        let history = History::over(process.clone(), operator.viewer.store.clone());
        let eraser = Eraser { operator: &operator, history };
        let work = async {
            let plan = eraser.plan(Some(&self.queue_ref()), filter).await?;
            sleep(at_prompt).await;
            Ok::<_, OperationError>(eraser.carry_out(plan).await)
        };
        let ended = process.perform(Box::pin(work)).await?;
        process.put_late();
        let failures = ended.iter().flat_map(|receipt| &receipt.failures).map(|it| &it.error);
        let errors: Vec<_> = ended.as_ref().err().into_iter().chain(failures).collect();
        process.note(format_args!("ends with {errors:?}"));
        ended.ok()
    }

    /// `dlo redrive` as far as its question, for when nothing goes wrong.
    pub async fn plan(&self, errand: &Errand) -> Plan {
        let (_, operator) = self.start_dlo(Role::Onlooker);
        let queue = operator.queue(&self.queue_ref()).await.unwrap();
        operator.redriver(queue, request_of(errand)).plan().await.unwrap()
    }

    /// For when nothing goes wrong.
    pub async fn mute(&self, incident: IncidentId) {
        let (_, operator) = self.start_dlo(Role::Onlooker);
        operator.mute(&incident.to_string(), None, None).await.unwrap();
    }

    fn start_dlo(&self, role: Role) -> (Arc<Process>, Operator) {
        let (process, queues, store) = self.start(role, Duration::from_hours(24));
        let viewer =
            Viewer { queues, store, policy: Policy::default(), deadline: process.deadline };
        let operator =
            Operator::new(viewer, "ana".to_owned(), Progress::default(), Arc::new(|_| {}));
        if !self.reads_log {
            return (process, operator);
        }
        let logs = Logs::over(Arc::new(self.cloud.clone()));
        let searcher =
            Searcher::Person { group: Some(LOG_GROUP.to_owned()), patience: Patience::LooksAgain };
        (process, operator.with_logs(LogAccess { logs, searcher }))
    }

    fn queue_ref(&self) -> QueueRef {
        QueueRef::Name(self.dlq.clone())
    }
}

fn request_of(errand: &Errand) -> Request {
    let redrive = |rate: u16| {
        Operation::Redrive(Box::new(RedriveOptions {
            to: None,
            pace: Pace { per_second: rate.into(), waves: errand.waves, max_returns: 5 },
        }))
    };
    Request {
        operation: errand.rate.map_or(Operation::Discard, redrive),
        source: if errand.is_from_archive { LetterSource::Archive } else { LetterSource::Open },
        filter: Filter { incidents: vec![errand.incident.to_string()], ..Filter::default() },
        limit: errand.limit,
    }
}
