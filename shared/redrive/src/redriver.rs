//! A redrive or a discard, from its request to its outcome.

use std::{collections::HashSet, time::Duration};

use dlo_model::{
    LetterKey, QueueArn,
    ledger::{Approval, Job, JobId},
};
use dlo_sweep::QueueLock;

use crate::{
    Outcome, Plan, Purpose, QueueLocker, RedriveError, Request, look::Look, planner::Planner,
    runner,
};

/// Only a backlog that no sweep has archived takes this long. Letters that keep arriving do not.
const LONGEST_READING: Duration = Duration::from_secs(20);

pub struct Redriver<'a> {
    pub locker: &'a QueueLocker,
    pub queue: QueueArn,
    pub request: Request,
    /// The job to continue. Without one, the same command continues its own paused job.
    pub job: Option<JobId>,
}

impl<'a> Redriver<'a> {
    /// For a job that has not ended, on the terms that were approved.
    pub async fn of_job(
        locker: &'a QueueLocker,
        queue: QueueArn,
        id: JobId,
    ) -> Result<Self, RedriveError> {
        let (_, job) = locker.unfinished(queue.name(), id).await?;
        let approval = locker.approval_of(queue.name(), id, &job).await?;
        let request = Request::of_approval(&approval, id, queue.name(), locker).await?;
        Ok(Self { locker, queue, request, job: Some(id) })
    }

    /// Archives what is in the queue and says what would be done. The queue is free afterwards.
    pub async fn plan(&self) -> Result<Plan, RedriveError> {
        let look = self.look().await?;
        let mut others = Vec::new();
        for (id, job) in unfinished(&look) {
            let approval = match self.locker.approval_of(self.queue.name(), id, job).await {
                Err(RedriveError::ApprovalIsLost(_)) if self.job != Some(id) => continue,
                approval => approval?,
            };
            if self.job.map_or_else(|| self.request.is_same_as(&approval), |own| own == id) {
                return Box::pin(self.plan_the_rest(id, &approval)).await;
            }
            others.push((id, approval.keys().collect()));
        }
        match self.job {
            Some(id) => Err(RedriveError::JobHasEnded(id)),
            None => self.plan_beside(&others, &look).await,
        }
    }

    /// Handles those letters of `plan` that are still as it found them, and none that came later.
    /// `outcome` is right as far as it got, even after an error.
    pub async fn carry_out(&self, plan: &Plan, outcome: &mut Outcome) -> Result<(), RedriveError> {
        Box::pin(runner::run(self.locker, &self.request, plan, outcome)).await
    }

    /// Both, for when nobody is to be asked.
    pub async fn run(
        &self,
        on_planned: impl FnOnce(&Plan),
        outcome: &mut Outcome,
    ) -> Result<(), RedriveError> {
        let plan = self.plan().await?;
        on_planned(&plan);
        self.carry_out(&plan, outcome).await
    }

    pub(crate) async fn look(&self) -> Result<Look, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let ending = self.locker.read_queue(lock, LONGEST_READING).await?;
            Ok(Look::of(lock, ending, self.locker.deadline.now()))
        };
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    async fn plan_the_rest(&self, id: JobId, approval: &Approval) -> Result<Plan, RedriveError> {
        if let Some(runner) = self.locker.runner_of(self.queue.name(), id).await? {
            return Err(RedriveError::JobIsRunning { job: id, runner });
        }
        // Its runner may have been at work until just now.
        let (look, none) = (self.look().await?, HashSet::new());
        if unfinished(&look).all(|(other, _)| other != id) {
            return match self.job {
                Some(_) => Err(RedriveError::JobHasEnded(id)),
                None => self.plan().await,
            };
        }
        let plan = Planner::new(self.locker, &look, &self.request, &none)?
            .plan_the_rest(id, approval)
            .await?;
        if let Some(found) =
            plan.destinations.keys().find(|arn| !approval.destinations.contains(arn))
        {
            return Err(RedriveError::DestinationChanged { job: id, found: found.clone() });
        }
        Ok(Plan { continues: Some(id), ..plan })
    }

    /// A letter is in one unfinished job at most. One that is being run keeps its letters, and one
    /// that is paused gives way.
    async fn plan_beside(
        &self,
        others: &[(JobId, HashSet<LetterKey>)],
        look: &Look,
    ) -> Result<Plan, RedriveError> {
        let (mut taken, mut leaves_to) = (HashSet::new(), Vec::new());
        'plan: loop {
            let plan = Planner::new(self.locker, look, &self.request, &taken)?.plan().await?;
            let mut replaces = Vec::new();
            for (id, letters) in others {
                if plan.chosen.iter().all(|letter| !letters.contains(&letter.key)) {
                    continue;
                }
                if self.locker.runner_of(self.queue.name(), *id).await?.is_some() {
                    taken.extend(letters);
                    leaves_to.push(*id);
                    continue 'plan;
                }
                replaces.push(*id);
            }
            return Ok(Plan { replaces, leaves_to, ..plan });
        }
    }
}

fn unfinished(look: &Look) -> impl Iterator<Item = (JobId, &Job)> {
    let jobs = look.snapshot.counts.jobs.iter();
    jobs.filter(|(_, job)| job.end.is_none()).map(|(id, job)| (*id, job))
}
