//! A redrive or a discard, from its request to its outcome.

use dlo_model::QueueArn;
use dlo_sweep::QueueLock;

use crate::{
    CanaryResult, Outcome, Plan, Purpose, QueueLocker, RedriveError, Request, StopReason, Update,
    canary::try_canary, execution::Execution, planner::Planner,
};

pub struct Redriver<'a> {
    pub locker: &'a QueueLocker,
    pub queue: QueueArn,
    pub request: Request,
}

impl Redriver<'_> {
    /// Archives what is in the queue and says what would be done. The queue is free afterwards.
    pub async fn plan(&self) -> Result<Plan, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let out_of_reach = self.locker.hold_all(lock).await?;
            self.make_plan(lock, out_of_reach).await
        };
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    /// Handles those letters of `plan` that are still as it found them, and none that came later.
    /// `outcome` is right as far as it got, even after an error.
    pub async fn carry_out(&self, plan: &Plan, outcome: &mut Outcome) -> Result<(), RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let out_of_reach = self.locker.hold_all(lock).await?;
            self.execute(lock, plan, out_of_reach, outcome).await
        };
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    /// Both in one turn with the queue, for when nobody is to be asked.
    pub async fn run(
        &self,
        on_planned: impl FnOnce(&Plan),
        outcome: &mut Outcome,
    ) -> Result<(), RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let out_of_reach = self.locker.hold_all(lock).await?;
            let plan = self.make_plan(lock, out_of_reach).await?;
            on_planned(&plan);
            self.execute(lock, &plan, out_of_reach, outcome).await
        };
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    async fn make_plan(&self, lock: &QueueLock, out_of_reach: u64) -> Result<Plan, RedriveError> {
        Planner::plan(
            lock,
            &self.locker.queues,
            &self.request,
            out_of_reach,
            self.locker.deadline.now(),
        )
        .await
    }

    async fn execute(
        &self,
        lock: &mut QueueLock,
        plan: &Plan,
        out_of_reach: u64,
        outcome: &mut Outcome,
    ) -> Result<(), RedriveError> {
        // An earlier run may have died between its journal and its deletes.
        lock.commit_and_delete_handled(&lock.held()).await?;
        self.locker.notify(Update::Handling(plan.letters()));
        let execution =
            Execution::new(self.locker, lock, (&self.request, plan), out_of_reach, outcome);
        let done = self.canary_then_the_rest(execution).await;
        self.locker.notify(Update::Paused);
        done
    }

    async fn canary_then_the_rest(&self, mut execution: Execution<'_>) -> Result<(), RedriveError> {
        if let Some(wait) = self.request.redrive().and_then(|it| execution.plan.canary_wait(it)) {
            execution.outcome.canary = try_canary(&mut execution, wait).await?;
        }
        match execution.outcome.canary {
            None | Some(CanaryResult::Passed) => return execution.handle_the_rest().await,
            Some(_) if execution.is_interrupted() => {
                execution.outcome.stopped = Some(StopReason::Interrupted);
            }
            Some(_) => execution.outcome.stopped = Some(StopReason::Canary),
        }
        Ok(())
    }
}
