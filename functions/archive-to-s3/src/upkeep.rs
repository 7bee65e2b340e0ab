//! Looking after the ledgers that no sweep does: those of queues that are deleted, no longer
//! watched or never in need of a pass. They too are migrated, and their letters age.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use dlo_model::{
    HOUR, Moment, QueueName,
    ledger::{Counts, FormatMarker, LedgerDocument, keys::Scope},
};
use dlo_runtime::Deadline;
use dlo_store::{Store, StoreError};
use dlo_sweep::Sweeper;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use tracing::warn;

use crate::nudges::{Occasion, Targets};

/// Each may hold a few pages of its index in memory.
const LEDGERS_AT_ONCE: usize = 4;
/// No ledger is begun with less time than this.
const SHORTEST_TURN: Duration = Duration::from_secs(2);

/// A new process does its upkeep at once, so a deployment needs no record of the last one.
#[derive(Default)]
pub struct Upkeep {
    finished_at: Mutex<Option<Timestamp>>,
}

#[derive(PartialEq, Eq)]
enum Tended {
    Done,
    /// The next tick of the schedule carries on.
    Unfinished,
}

impl Upkeep {
    pub fn is_due(&self, now: Timestamp) -> bool {
        let finished_at = *self.finished_at.lock().unwrap_or_else(PoisonError::into_inner);
        finished_at.is_none_or(|at| now >= at.plus(HOUR))
    }

    /// Tends every ledger but those of the queues that are being `swept`.
    pub async fn run(
        &self,
        sweeper: &Sweeper,
        targets: &Targets,
        watched: &BTreeSet<QueueName>,
        swept: &BTreeSet<&QueueName>,
        deadline: &Deadline,
    ) {
        let tend_all = async {
            leave_marker(&sweeper.store, watched, deadline).await?;
            let mut queues = sweeper.store.queues().await?;
            queues.retain(|queue| !swept.contains(queue));
            let turns = stream::iter(queues).map(|queue| tend(sweeper, targets, queue, deadline));
            Ok::<Vec<_>, StoreError>(turns.buffered(LEDGERS_AT_ONCE).collect().await)
        };
        match deadline.limit(tend_all).await.unwrap_or_else(|late| Err(late.into())) {
            Ok(turns) if turns.contains(&Tended::Unfinished) => {}
            Ok(_) => {
                *self.finished_at.lock().unwrap_or_else(PoisonError::into_inner) =
                    Some(deadline.now())
            }
            Err(error) => warn!(%error, "the upkeep of ledgers is left to the next run"),
        }
    }
}

/// Tells `dlo` that the stack's functions read today's ledgers, and which queues they watch.
async fn leave_marker(
    store: &Store,
    watched: &BTreeSet<QueueName>,
    deadline: &Deadline,
) -> Result<(), StoreError> {
    let raise = |marker: &mut FormatMarker| {
        let is_behind = marker.counts_version < Counts::VERSION || marker.watched != *watched;
        marker.counts_version = Counts::VERSION;
        marker.watched.clone_from(watched);
        is_behind
    };
    store.amend(Scope::Stack, deadline, raise).await.map(drop)
}

async fn tend(
    sweeper: &Sweeper,
    targets: &Targets,
    queue: QueueName,
    deadline: &Deadline,
) -> Tended {
    if deadline.remaining() < SHORTEST_TURN {
        return Tended::Unfinished;
    }
    match Box::pin(sweeper.tend(&queue, deadline)).await {
        Ok(None) => Tended::Done,
        Ok(Some(counts)) => {
            let tended = if counts.reindex.is_some() { Tended::Unfinished } else { Tended::Done };
            targets.nudge(sweeper, counts, Occasion::Written, deadline).await;
            tended
        }
        Err(error) => {
            warn!(%queue, %error, "its ledger was not looked after");
            Tended::Unfinished
        }
    }
}
