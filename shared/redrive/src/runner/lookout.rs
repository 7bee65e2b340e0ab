//! Looking at the dead-letter queue for returns, as seldom as will do.

use std::{
    convert::Infallible,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use dlo_model::{QueueFacts, QueueRef, ledger::JobId};
use dlo_queue::Queue;
use dlo_runtime::aws::AwsError;
use dlo_sweep::{Ending, QueueLock};
use tokio::time::{Instant, sleep};

use super::state::attend;
use crate::{Plan, Purpose, QueueLocker, RedriveError};

const TICK: Duration = Duration::from_millis(100);
const COUNTS_INTERVAL: Duration = Duration::from_secs(5);
const DEPTH_INTERVAL: Duration = Duration::from_secs(2);
/// The depth lags, and a sweep may drain a return before it shows.
const LOOK_INTERVAL: Duration = Duration::from_secs(30);
/// However fast letters arrive, they are hidden for a small share of the time.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(3);
const LONGEST_LOOK: Duration = Duration::from_secs(20);

pub struct Lookout<'a> {
    locker: &'a QueueLocker,
    plan: &'a Plan,
    job: JobId,
    /// The dead-letter queue, once it has been opened.
    queue: Option<Queue>,
    looked_at: Instant,
    asked_at: Instant,
    /// The queue's depth when it was last looked at.
    depth: Option<u64>,
}

pub struct Sighting {
    /// Of the whole job.
    pub returned: u64,
    /// Letters that were there at the plan and still are, or that cannot be read. Nothing, if the
    /// look reached every letter.
    pub old_or_unread: Option<u64>,
}

impl<'a> Lookout<'a> {
    pub fn new(locker: &'a QueueLocker, plan: &'a Plan, job: JobId) -> Self {
        let now = Instant::now();
        Self { locker, plan, job, queue: None, looked_at: now, asked_at: now, depth: None }
    }

    /// Keeps `returned` up to date while letters are being sent.
    pub async fn look_until(
        &mut self,
        is_done: &AtomicBool,
        returned: &AtomicU64,
    ) -> Result<(), RedriveError> {
        let (locker, plan, job) = (self.locker, self.plan, self.job);
        while !is_done.load(Relaxed) {
            sleep(TICK).await;
            let sighting = tokio::select! {
                biased;
                sighting = self.look_if_due() => sighting?,
                never = follow_counts(locker, plan, job, returned) => match never {},
            };
            returned.fetch_max(sighting.map_or(0, |it| it.returned), Relaxed);
        }
        Ok(())
    }

    pub async fn look_if_due(&mut self) -> Result<Option<Sighting>, RedriveError> {
        let since = self.looked_at.elapsed();
        if since >= LOOK_INTERVAL || (since >= SHORTEST_INTERVAL && self.has_depth_changed().await)
        {
            return self.look().await.map(Some);
        }
        Ok(None)
    }

    async fn has_depth_changed(&mut self) -> bool {
        if !self.plan.has_queue || self.asked_at.elapsed() < DEPTH_INTERVAL {
            return false;
        }
        self.asked_at = Instant::now();
        // If SQS does not answer, the look that is due anyway will say why.
        let Ok(facts) = self.read_facts().await else { return false };
        let depth = facts.depth.total();
        self.depth.replace(depth).unwrap_or(0) != depth
    }

    async fn read_facts(&mut self) -> Result<QueueFacts, AwsError> {
        if let Some(queue) = &self.queue {
            return queue.facts().await;
        }
        let arn = QueueRef::Arn(self.plan.queue.clone());
        let (queue, facts) = self.locker.queues.open(&arn).await?;
        self.queue = Some(queue);
        Ok(facts)
    }

    pub async fn look(&mut self) -> Result<Sighting, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let ending = self.locker.hold_all(lock, LONGEST_LOOK, |_| true).await?;
            let is_old = |key: &_| {
                let entry = lock.ledger.writer.entry(*key);
                entry.is_some_and(|it| {
                    it.sent_at <= self.plan.made_at
                        && it.return_of.as_ref().is_none_or(|of| of.job != Some(self.job))
                })
            };
            let old_or_unread = matches!(ending, Ending::Short(_)).then(|| {
                lock.held().into_iter().filter(is_old).count() as u64 + lock.unreached(ending)
            });
            Ok(Sighting {
                returned: attend(lock, self.job, self.locker.deadline.now()),
                old_or_unread,
            })
        };
        let sighting = self.locker.hold(&self.plan.queue, Purpose::Letters, work).await?;
        self.looked_at = Instant::now();
        Ok(sighting)
    }
}

/// A look can wait minutes for a sweep, and meanwhile it is the sweep that counts the returns.
async fn follow_counts(
    locker: &QueueLocker,
    plan: &Plan,
    job: JobId,
    returned: &AtomicU64,
) -> Infallible {
    loop {
        sleep(COUNTS_INTERVAL).await;
        // If S3 does not answer, the look will say why.
        if let Ok(counts) = locker.store.counts(plan.queue.name()).await
            && let Some(job) = counts.stored.body().and_then(|counts| counts.jobs.get(&job))
        {
            returned.fetch_max(job.returned, Relaxed);
        }
    }
}
