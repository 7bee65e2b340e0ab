//! Grouping a live queue's letters into incidents, with no stack and no bucket.

use dlo_model::{Mode, QueueRef, ledger::Ledger};
use dlo_queue::Queues;
use dlo_runtime::Deadline;
use dlo_store::{Store, all_incidents};
use dlo_sweep::{Policy, Progress, Report, Sweeper, Urgency};

use crate::{OperationError, lookup::open_queue};

pub struct Peeked {
    pub report: Report,
    /// Nothing, if the queue was not read.
    pub ledger: Option<Ledger>,
}

/// It deletes nothing, and makes every letter visible again.
pub async fn peek(
    queues: &Queues,
    queue: &QueueRef,
    policy: Policy,
    progress: Progress,
    deadline: &Deadline,
) -> Result<Peeked, OperationError> {
    open_queue(queues, queue).await?;
    let policy = Policy { mode: Mode::Keep, ..policy };
    let sweeper = Sweeper { queues: queues.clone(), store: Store::in_memory(), policy, progress };
    let report = sweeper.sweep(queue, Urgency::Now, deadline).await.report;
    let mut ledger = sweeper.store.ledger(queue.name(), all_incidents).await?;
    if let Some(ledger) = &mut ledger {
        // Nothing was archived, so no incident should speak of letters that were not.
        ledger.counts.last_sweep = None;
    }
    Ok(Peeked { report, ledger })
}
