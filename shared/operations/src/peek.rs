//! Grouping a live queue's letters into incidents, with no stack and no bucket.

use std::time::Duration;

use dlo_model::{Mode, QueueRef, ledger::Ledger};
use dlo_queue::Queues;
use dlo_runtime::Deadline;
use dlo_store::{Store, all_incidents};
use dlo_sweep::{LogAccess, Policy, Progress, Report, Sweeper, Urgency};
use jiff::Timestamp;

use crate::{OperationError, Viewer, lookup::open_queue, sweep::find_causes};

pub struct Peeked {
    pub report: Report,
    /// Nothing, if the queue was not read.
    pub ledger: Option<Ledger>,
    /// Of the letters that were read, which are kept in memory.
    pub viewer: Viewer,
    pub ended_at: Timestamp,
}

pub struct Peek {
    pub queues: Queues,
    pub policy: Policy,
    pub logs: LogAccess,
    pub progress: Progress,
    /// The longest that letters are held. Their causes are looked up after that.
    pub timeout: Duration,
}

impl Peek {
    /// It deletes nothing, and makes every letter visible again.
    pub async fn run(self, queue: &QueueRef, deadline: Deadline) -> Result<Peeked, OperationError> {
        let Self { queues, policy, logs, progress, timeout } = self;
        let (_, facts) = open_queue(&queues, queue).await?;
        policy.check_sweepable(&facts)?;
        let policy = Policy { mode: Mode::Keep, ..policy };
        let sweeper =
            Sweeper { queues, store: Store::in_memory(), policy, progress, logs: Some(logs) };
        let swept = sweeper.sweep(queue, Urgency::Now, &deadline.at_most(timeout)).await;
        if let Some(counts) = &swept.counts {
            find_causes(&sweeper, counts, &deadline).await?;
        }
        let Sweeper { queues, store, policy, .. } = sweeper;
        let mut ledger = store.ledger(queue.name(), all_incidents).await?;
        if let Some(ledger) = &mut ledger {
            // Nothing was archived, so no incident should speak of letters that were not.
            ledger.counts.last_sweep = None;
        }
        Ok(Peeked {
            report: swept.report,
            ledger,
            ended_at: deadline.now(),
            viewer: Viewer { queues, store, policy, deadline },
        })
    }
}
