//! A person's turn with a queue: waiting for it, bringing its ledger up to date, and giving it back.

use std::{
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use dlo_model::{
    QueueArn, QueueRef,
    ledger::{Counts, Holder, Reason},
};
use dlo_queue::Queues;
use dlo_runtime::{Deadline, aws::Fault};
use dlo_store::{Payloads, Store, StoreError};
use dlo_sweep::{
    Ending, HeldLetters, Intake, LockError, LockRequest, LogAccess, Policy, Progress, QueueLock,
    Sweeper,
};
use tokio::time::Instant;

use crate::{Directory, Observer, RedriveError, Update};

/// Other letters are hidden for a whole turn, and must not be for more than 30 seconds.
pub const LONGEST_TURN: Duration = Duration::from_secs(22);
/// A sweep by the stack lasts four minutes at most.
const LONGEST_WAIT: Duration = Duration::from_mins(5);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To receive, send or delete letters.
    Letters,
    /// To change the ledger alone. SQS is asked nothing.
    Ledger,
    /// To replace the ledger, which may be damaged and is left as it is found.
    Rebuild,
}

pub struct QueueLocker {
    pub queues: Queues,
    pub store: Store,
    pub policy: Policy,
    pub progress: Progress,
    pub directory: Directory,
    /// To see that a consumer fails before its letters come back.
    pub logs: Option<LogAccess>,
    /// To see whether the payloads that letters point to are still there.
    pub payloads: Option<Payloads>,
    /// Whom the journal and the lease name.
    pub person: String,
    pub deadline: Deadline,
    observer: Observer,
    runs_begun: AtomicU64,
    /// Until then the queue is left to others.
    free_until: Mutex<Instant>,
}

impl QueueLocker {
    pub fn new(sweeper: Sweeper, person: String, observer: Observer, deadline: Deadline) -> Self {
        let Sweeper { queues, store, policy, progress, logs } = sweeper;
        Self {
            directory: Directory::new(queues.clone()),
            payloads: None,
            runs_begun: 0.into(),
            free_until: Mutex::new(Instant::now()),
            queues,
            store,
            policy,
            progress,
            logs,
            person,
            deadline,
            observer,
        }
    }

    pub fn sweeper(&self) -> Sweeper {
        Sweeper {
            queues: self.queues.clone(),
            store: self.store.clone(),
            policy: self.policy.clone(),
            progress: self.progress.clone(),
            logs: self.logs.clone(),
        }
    }

    pub fn notify(&self, update: Update) {
        (self.observer)(update);
    }

    /// Each turn has an id of its own, since names in the bucket and a lease's writer rest on it.
    pub fn for_next_turn(&self) -> Deadline {
        self.deadline.sibling(self.runs_begun.fetch_add(1, Relaxed) + 1)
    }

    /// Does `work` under the queue's lease, which is given back whatever happens. After a turn that
    /// held letters, the next waits for as long again.
    pub async fn hold<T>(
        &self,
        queue: &QueueArn,
        purpose: Purpose,
        work: impl AsyncFnOnce(&mut QueueLock) -> Result<T, RedriveError>,
    ) -> Result<T, RedriveError> {
        let prepared_work = async |lock: &mut QueueLock| {
            if purpose != Purpose::Rebuild {
                self.finish_index(lock).await?;
                lock.ledger.catch_up_with_journal().await?;
            }
            if purpose == Purpose::Letters && !lock.has_queue() {
                lock.note_queue_deleted().await?;
            }
            work(lock).await
        };
        if purpose == Purpose::Letters {
            self.leave_queue_free().await;
        }
        let lock = Box::pin(self.wait_for_lock(queue, purpose)).await?;
        let began = Instant::now();
        let turn = Box::pin(lock.hold(prepared_work)).await;
        if purpose == Purpose::Letters {
            *self.free_until.lock().unwrap_or_else(PoisonError::into_inner) =
                Instant::now() + began.elapsed();
        }
        self.nudge(&turn.counts).await;
        let done = turn.outcome?;
        turn.released?;
        Ok(done)
    }

    async fn leave_queue_free(&self) {
        let until = *self.free_until.lock().unwrap_or_else(PoisonError::into_inner);
        while Instant::now() < until && !self.progress.is_stopped() {
            tokio::time::sleep_until(until.min(Instant::now() + RETRY_PAUSE)).await;
        }
    }

    /// Finishes a migration or a rebuild, if one is under way.
    pub async fn finish_index(&self, lock: &mut QueueLock) -> Result<(), StoreError> {
        if lock.counts().reindex.is_some() {
            self.notify(Update::Indexing(lock.ledger.queue().clone()));
            let losses = lock.reindex(&self.deadline).await?;
            self.notify(Update::Indexed { assumed: lock.counts().assumed_statuses, losses });
        }
        Ok(())
    }

    /// As [`QueueLock::hold_all`], which must not be interrupted or meet a managed move.
    pub async fn hold_all(
        &self,
        lock: &mut QueueLock,
        limit: Duration,
        is_enough: impl Fn(&HeldLetters) -> bool,
    ) -> Result<Ending, RedriveError> {
        match lock.hold_all(limit, is_enough).await? {
            _ if self.progress.is_stopped() => Err(RedriveError::Interrupted),
            Ending::Short(Reason::MoveTaskRunning) => {
                Err(RedriveError::MoveRunning(lock.ledger.queue().clone()))
            }
            ending => Ok(ending),
        }
    }

    /// The same, for a person who is waiting to see what the queue has.
    pub async fn read_queue(
        &self,
        lock: &mut QueueLock,
        limit: Duration,
    ) -> Result<Ending, RedriveError> {
        self.notify(Update::ReadingQueue);
        let ending = self.hold_all(lock, limit, |_| true).await;
        self.notify(Update::Paused);
        ending
    }

    /// Has the stack pass on what has changed. If this fails, its next sweep does.
    pub async fn nudge(&self, counts: &Counts) {
        let urls = [&counts.profile.ticket_queue_url, &counts.profile.chat_queue_url];
        for target in urls.into_iter().flatten().filter_map(|url| url.parse().ok()) {
            let _ = self.queues.nudge(&target, counts.queue_arn.name(), Duration::ZERO).await;
        }
    }

    async fn wait_for_lock(
        &self,
        queue: &QueueArn,
        purpose: Purpose,
    ) -> Result<QueueLock, RedriveError> {
        let patience = self.deadline.at_most(LONGEST_WAIT);
        let mut last_holder = None;
        loop {
            let error = match self.try_lock(queue, purpose).await {
                Err(LockError::Store(error)) if error.is_another_run() => error,
                taken => return Ok(taken?),
            };
            if self.progress.is_stopped() {
                return Err(RedriveError::Interrupted);
            }
            if patience.remaining().is_zero() {
                return Err(RedriveError::StillLocked(error));
            }
            if let StoreError::Busy { holder, .. } = error
                && last_holder.as_ref() != Some(&holder)
            {
                self.notify(Update::WaitingFor(holder.clone()));
                last_holder = Some(holder);
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    async fn try_lock(&self, queue: &QueueArn, purpose: Purpose) -> Result<QueueLock, LockError> {
        let deadline = self.for_next_turn();
        let intake = match purpose {
            Purpose::Letters => self.intake(queue, deadline).await?,
            Purpose::Ledger | Purpose::Rebuild => None,
        };
        let counts = match purpose {
            Purpose::Letters | Purpose::Ledger => self.store.counts(queue.name()).await?,
            Purpose::Rebuild => self.store.salvage_counts(queue.name(), &deadline).await?,
        };
        let holder = Holder::Person(self.person.clone());
        let request =
            LockRequest { store: self.store.clone(), arn: queue.clone(), counts, holder, intake };
        QueueLock::take(request, &deadline).await
    }

    /// Nothing, if the queue has been deleted. Its archive can still be worked on.
    async fn intake(
        &self,
        arn: &QueueArn,
        deadline: Deadline,
    ) -> Result<Option<Intake>, LockError> {
        match self.queues.open(&QueueRef::Arn(arn.clone())).await {
            Ok((queue, facts)) => {
                self.policy.check_sweepable(&facts)?;
                Ok(Some(Intake::for_person((queue, facts), self.progress.clone(), deadline)))
            }
            Err(error) if error.fault() == Fault::Missing && self.queues.is_deleted(arn).await => {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }
}
