//! One queue's turn: archive first, find the causes next, and tell last.

use std::{convert::Infallible, time::Duration};

use dlo_model::{
    QueueName, QueueRef,
    ledger::{Counts, Holder},
};
use dlo_runtime::Deadline;
use dlo_sweep::{Sweeper, Swept, Urgency};
use tracing::warn;

use crate::{Config, nudges::Occasion};

const NUDGE_TIME: Duration = Duration::from_secs(3);
/// How long the first incidents of a long sweep wait before they are passed on.
const NUDGE_INTERVAL: Duration = Duration::from_secs(45);

const LONGEST_TURN: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub struct Turn<'a> {
    pub sweeper: &'a Sweeper,
    pub config: &'a Config,
}

impl Turn<'_> {
    pub async fn take(&self, queue: &QueueRef, deadline: &Deadline) -> Swept {
        tokio::select! {
            biased;
            swept = self.sweep_and_look_up(queue, deadline) => swept,
            never = self.keep_nudging(queue.name(), deadline) => match never {},
        }
    }

    async fn sweep_and_look_up(&self, queue: &QueueRef, deadline: &Deadline) -> Swept {
        let working = deadline.leaving(NUDGE_TIME.min(deadline.remaining() / 10));
        // A flood that never ends must still have its causes looked up.
        let for_lookup =
            if self.sweeper.logs.is_some() { working.remaining() / 3 } else { Duration::ZERO };
        let mut swept = self.sweep(queue, &working.leaving(for_lookup)).await;
        let Some(counts) = &swept.counts else { return swept };
        // Letters that carry their error do not wait for the search.
        self.nudge(counts.clone(), Occasion::Written, deadline).await;
        // The run that holds the queue looks its letters up.
        if swept.report.locked_for.is_none()
            && let Some(counts) = self.find_causes(counts, &working).await
        {
            self.nudge(counts.clone(), Occasion::Written, deadline).await;
            swept.counts = Some(counts);
        }
        swept.report.note_awaited(swept.counts.as_ref());
        swept
    }

    /// A redrive takes the queue for short turns, so the sweep waits for the end of one.
    async fn sweep(&self, queue: &QueueRef, deadline: &Deadline) -> Swept {
        loop {
            let swept = self.sweeper.sweep(queue, Urgency::Now, deadline).await;
            let is_short_turn = matches!(swept.report.locked_by, Some(Holder::Person(_)))
                && swept.report.locked_for.is_some_and(|time| time < LONGEST_TURN);
            if !is_short_turn || deadline.remaining() < LONGEST_TURN {
                return swept;
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }

    async fn find_causes(&self, counts: &Counts, deadline: &Deadline) -> Option<Counts> {
        let queue = counts.queue_arn.name();
        let look_again = async |delay| {
            let Some(target) = &self.config.sweep_queue else { return false };
            let sent = self.sweeper.queues.nudge(target, queue, delay).await;
            sent.inspect_err(|error| warn!(%queue, %error, "the next look is left to the schedule"))
                .is_ok()
        };
        let finding = Box::pin(self.sweeper.find_causes(counts, deadline, look_again));
        let error = match deadline.limit(finding).await {
            Ok(Ok(counts)) => return counts,
            Ok(Err(error)) => error.to_string(),
            Err(late) => late.to_string(),
        };
        warn!(%queue, error, "the search for causes is left to the next sweep");
        None
    }

    pub async fn nudge(&self, counts: Counts, occasion: Occasion, deadline: &Deadline) {
        let queue = counts.queue_arn.name().clone();
        let nudging = self.config.targets.nudge(self.sweeper, counts, occasion, deadline);
        if deadline.limit(nudging).await.is_err() {
            warn!(%queue, "ran out of time to nudge; the next sweep will");
        }
    }

    async fn keep_nudging(&self, queue: &QueueName, deadline: &Deadline) -> Infallible {
        loop {
            tokio::time::sleep(NUDGE_INTERVAL).await;
            if let Ok(read) = self.sweeper.store.counts(queue).await
                && let Some(counts) = read.stored.into_body()
            {
                self.nudge(counts, Occasion::Written, deadline).await;
            }
        }
    }
}
