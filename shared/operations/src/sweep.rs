//! Archiving a queue now, as the stack's function does.

use std::time::Duration;

use dlo_model::{
    Mode, QueueRef,
    ledger::{Counts, Reason},
};
use dlo_redrive::{Purpose, QueueLocker, Update};
use dlo_runtime::Deadline;
use dlo_sweep::{LockError, LogAccess, Policy, QueueLock, Report, Sweeper, Urgency};

use crate::{OperationError, Operator, lookup::open_queue};

impl Operator {
    /// Each pass lasts `timeout` at most. A drain makes passes until the queue is empty.
    pub async fn sweep(
        &self,
        queue: &QueueRef,
        mode: Mode,
        timeout: Duration,
        logs: LogAccess,
    ) -> Result<Report, OperationError> {
        let QueueLocker { queues, store, policy, progress, .. } = &self.locker;
        // These fail with a remedy, which the sweep's own report would not give.
        let (_, facts) = open_queue(queues, queue).await?;
        let counts = store.counts(queue.name()).await?.stored.into_body();
        self.check_may_write(&facts.arn).await?;
        if counts.is_some_and(|counts| counts.reindex.is_some()) {
            // A pass would give a migration only a part of its time.
            self.locker.hold(&facts.arn, Purpose::Ledger, async |_: &mut QueueLock| Ok(())).await?;
        }

        let sweeper = Sweeper {
            queues: queues.clone(),
            store: store.clone(),
            policy: Policy { mode, ..policy.clone() },
            progress: progress.clone(),
            logs: Some(logs),
        };
        self.locker.notify(Update::ReadingQueue);
        let mut total = self.pass(&sweeper, queue, timeout).await;
        let mut deleted_last = total.deleted;
        while total.reason == Some(Reason::OutOfTime) && deleted_last > 0 {
            let pass = self.pass(&sweeper, queue, timeout).await;
            deleted_last = pass.deleted;
            total = Report {
                seen: total.seen + pass.seen,
                new: total.new + pass.new,
                deleted: total.deleted + pass.deleted,
                ..pass
            };
        }
        self.locker.notify(Update::Paused);
        if let Some(counts) = store.counts(queue.name()).await?.stored.into_body() {
            let found = find_causes(&sweeper, &counts, &self.locker.for_next_turn()).await;
            // The letters are archived, which is what the exit code is about.
            let found = found.unwrap_or_else(|error| {
                total.detail.get_or_insert(format!("causes were not looked up ({error})"));
                None
            });
            if let Some(counts) = &found {
                self.locker.nudge(counts).await;
            }
            total.note_awaited(found.as_ref().or(Some(&counts)));
        }
        Ok(total)
    }

    async fn pass(&self, sweeper: &Sweeper, queue: &QueueRef, timeout: Duration) -> Report {
        let swept =
            sweeper.sweep(queue, Urgency::Now, &self.locker.for_next_turn().at_most(timeout)).await;
        if let Some(counts) = &swept.counts {
            self.locker.nudge(counts).await;
        }
        swept.report
    }
}

/// Unless the person has asked to stop. A later look is left to the stack, or to the next sweep.
pub(crate) async fn find_causes(
    sweeper: &Sweeper,
    counts: &Counts,
    deadline: &Deadline,
) -> Result<Option<Counts>, LockError> {
    if sweeper.progress.is_stopped() {
        return Ok(None);
    }
    Box::pin(sweeper.find_causes(counts, deadline, async |_| false)).await
}
