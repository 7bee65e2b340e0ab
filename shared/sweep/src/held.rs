//! The letters that are invisible because of us.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use dlo_model::{Depth, LetterKey, Mode};
use dlo_queue::{Queue, Receipt};
use dlo_runtime::{Deadline, aws::AwsError};
use tokio::time::Instant;

use crate::committer::Committed;

/// Letters are hidden briefly and again, so that they soon show if their holder is killed.
const SHORTEST_HIDING: Duration = Duration::from_secs(30);
const LONGEST_HIDING: Duration = Duration::from_secs(110);
/// A deep queue is hidden for longer, because hiding it again takes a request for every ten.
const LETTERS_PER_SECOND_HIDDEN: u64 = 200;
/// Receipts are copied in order to be used, and a receipt can be a kilobyte long.
const RECEIPTS_COPIED_AT_ONCE: usize = 5_000;

struct Hold {
    receipt: Receipt,
    hidden_at: Instant,
}

/// Clones share their letters, so that these can be hidden again while their holder works.
#[derive(Clone)]
pub struct HeldLetters {
    queue: Queue,
    letters: Arc<Mutex<BTreeMap<LetterKey, Hold>>>,
    /// Locked while letters are hidden again, so that this cannot undo their release.
    hiding_again: Arc<tokio::sync::Mutex<()>>,
    hiding: Duration,
    deadline: Deadline,
}

pub struct Deletion {
    pub deleted: Vec<LetterKey>,
    /// These are held as before.
    pub undeleted: Vec<LetterKey>,
    pub error: Option<AwsError>,
}

impl HeldLetters {
    pub(crate) fn new(queue: Queue, depth: Depth, mode: Mode, deadline: Deadline) -> Self {
        let for_depth = Duration::from_secs(depth.total() / LETTERS_PER_SECOND_HIDDEN);
        let hiding = match mode {
            Mode::Keep => (SHORTEST_HIDING + for_depth).min(LONGEST_HIDING),
            // Nobody waits to see these, and a large reply can wait long to be read.
            Mode::Drain => LONGEST_HIDING,
        };
        Self { queue, letters: Arc::default(), hiding_again: Arc::default(), hiding, deadline }
    }

    fn letters(&self) -> MutexGuard<'_, BTreeMap<LetterKey, Hold>> {
        self.letters.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How long to hide a letter for, from now.
    pub(crate) fn hiding(&self) -> Duration {
        self.hiding.min(self.deadline.remaining())
    }

    /// Returns whether the letter was not held already. A large reply can wait long to be read, so
    /// its letters count as hidden from when they were asked for.
    pub(crate) fn insert(&self, key: LetterKey, receipt: Receipt, asked_at: Instant) -> bool {
        self.letters().insert(key, Hold { receipt, hidden_at: asked_at }).is_none()
    }

    pub fn contains(&self, key: LetterKey) -> bool {
        self.letters().contains_key(&key)
    }

    pub fn count(&self) -> u64 {
        self.letters().len() as u64
    }

    pub fn keys(&self) -> Vec<LetterKey> {
        self.letters().keys().copied().collect()
    }

    /// The only way that a letter is deleted.
    pub(crate) async fn delete(&self, committed: Committed) -> Deletion {
        let (keys, receipts) = self.receipts(&committed.into_keys());
        let unsettled = self.queue.delete(&Vec::from_iter(&receipts)).await;
        let mut deletion =
            Deletion { deleted: Vec::new(), undeleted: Vec::new(), error: unsettled.error };
        for (position, (key, receipt)) in keys.into_iter().zip(&receipts).enumerate() {
            let is_confirmed = unsettled.positions.binary_search(&position).is_err();
            if is_confirmed && self.forget(key, receipt) {
                deletion.deleted.push(key);
            } else {
                deletion.undeleted.push(key);
            }
        }
        deletion
    }

    /// Makes every letter visible. One that is not released soon shows again by itself.
    pub(crate) async fn release(&self) -> Result<(), AwsError> {
        let letters = std::mem::take(&mut *self.letters());
        let _not_hiding = self.hiding_again.lock().await;
        let receipts: Vec<_> = letters.values().map(|hold| &hold.receipt).collect();
        self.queue.release(&receipts).await.error.map_or(Ok(()), Err)
    }

    /// Hides letters again when half of their time is up, for as long as this is polled.
    pub(crate) async fn keep_hidden(&self) -> Infallible {
        loop {
            tokio::time::sleep(self.hiding / 6).await;
            let due: Vec<_> = (self.letters().iter())
                .filter(|(_, hold)| hold.hidden_at.elapsed() >= self.hiding / 2)
                .map(|(key, _)| *key)
                .collect();
            for keys in due.chunks(RECEIPTS_COPIED_AT_ONCE) {
                self.hide_again(keys).await;
            }
        }
    }

    async fn hide_again(&self, keys: &[LetterKey]) {
        let _hiding = self.hiding_again.lock().await;
        let (keys, receipts) = self.receipts(keys);
        let began_at = Instant::now();
        let refused = self.queue.hide(&Vec::from_iter(&receipts), self.hiding()).await.positions;
        for (position, (key, receipt)) in keys.into_iter().zip(&receipts).enumerate() {
            if refused.binary_search(&position).is_ok() {
                // It will show again, and be held anew.
                self.forget(key, receipt);
            } else if let Some(hold) = self.letters().get_mut(&key) {
                hold.hidden_at = hold.hidden_at.max(began_at);
            }
        }
    }

    /// Those of `keys` that are held, and their receipts.
    fn receipts(&self, keys: &[LetterKey]) -> (Vec<LetterKey>, Vec<Receipt>) {
        let letters = self.letters();
        keys.iter().filter_map(|key| Some((*key, letters.get(key)?.receipt.clone()))).unzip()
    }

    /// Lets a letter go, unless SQS has handed it over again since `receipt`. Returns whether it did.
    fn forget(&self, key: LetterKey, receipt: &Receipt) -> bool {
        let mut letters = self.letters();
        let was_received_again = letters.get(&key).is_some_and(|hold| hold.receipt != *receipt);
        if !was_received_again {
            letters.remove(&key);
        }
        !was_received_again
    }
}
