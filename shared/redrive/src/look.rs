//! What one turn showed of a queue and its ledger, so that planning need hold neither.

use std::collections::HashSet;

use dlo_model::{
    LetterKey,
    ledger::{Reach, Reason, Snapshot},
};
use dlo_sweep::{Ending, QueueLock};
use jiff::Timestamp;

use crate::eligibility::InQueue;

pub struct Look {
    pub snapshot: Snapshot,
    pub at: Timestamp,
    /// Nothing, if there may be letters in the queue that were not received.
    all_letters: Option<HashSet<LetterKey>>,
    pub reach: Reach,
    pub has_queue: bool,
    pub has_leftovers: bool,
}

impl Look {
    /// For a lock that holds all it can.
    pub fn of(lock: &QueueLock, ending: Ending, now: Timestamp) -> Self {
        let (held, unreached) = (lock.held(), lock.unreached(ending));
        // A FIFO group's first letters are always within reach, so ours that did not show have left.
        let has_seen_all_kept =
            matches!(ending, Ending::Complete | Ending::Short(Reason::FifoGroupBlocked));
        let kept_not_held = lock.ledger.writer.kept_but_not_received(|key| lock.holds(key), now);
        let out_of_reach =
            if has_seen_all_kept { unreached } else { unreached.saturating_sub(kept_not_held) };
        Self {
            snapshot: lock.index().snapshot,
            at: now,
            has_leftovers: held
                .iter()
                .filter_map(|key| lock.ledger.writer.entry(*key))
                .any(|it| it.status.is_handled()),
            reach: Reach { depth: held.len() as u64 + unreached, out_of_reach, in_queue: 0 },
            all_letters: has_seen_all_kept.then(|| held.into_iter().collect()),
            has_queue: lock.has_queue(),
        }
    }

    pub fn in_queue(&self, key: LetterKey) -> InQueue {
        let is_absent = self.all_letters.as_ref().is_some_and(|all| !all.contains(&key));
        if is_absent { InQueue::No } else { InQueue::Maybe }
    }
}
