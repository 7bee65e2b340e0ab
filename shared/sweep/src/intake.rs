//! Receiving letters, many receives at a time.

use std::time::Duration;

use dlo_model::{Depth, LetterKey, Mode, QueueFacts};
use dlo_queue::{BATCH_MAX_ENTRIES, Queue, Received};
use dlo_runtime::{Deadline, aws::AwsError};
use dlo_store::StoreError;
use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::time::Instant;

use crate::{
    OpenLedger, Progress,
    archiving::{Archiving, Copies},
    concurrency::ReceiveConcurrency,
    held::HeldLetters,
};

const DELETES_MAX_PENDING: usize = 10_000;
/// Just above the in-flight cap of SQS.
const HELD_MAX_LETTERS: u64 = 125_000;

/// The queue's side of a [`crate::QueueLock`].
pub struct Intake {
    pub(crate) queue: Queue,
    /// As they were when the queue was opened.
    pub(crate) facts: QueueFacts,
    /// The latest that SQS gave.
    pub(crate) depth: Depth,
    pub(crate) held: HeldLetters,
    pub(crate) archiving: Archiving,
    pub(crate) progress: Progress,
    concurrency: ReceiveConcurrency,
}

#[derive(Default)]
pub struct Round {
    /// Letters that we were not holding already.
    pub fresh: Vec<LetterKey>,
    /// It ended because there is enough to store, not because the queue ran dry.
    pub is_full: bool,
    /// Its last reply had all the letters that one can, so more are likely to be waiting.
    pub was_flowing: bool,
    pub error: Option<AwsError>,
}

impl Intake {
    pub(crate) fn for_sweep(
        (queue, facts): (Queue, QueueFacts),
        mode: Mode,
        progress: Progress,
        deadline: Deadline,
    ) -> Self {
        let copies = if mode == Mode::Drain { Copies::Checked } else { Copies::Trusted };
        Self {
            held: HeldLetters::new(queue.clone(), facts.depth, mode, deadline),
            depth: facts.depth,
            archiving: Archiving::new(mode, copies, deadline),
            concurrency: ReceiveConcurrency::default(),
            queue,
            facts,
            progress,
        }
    }

    /// It keeps what it receives, and its holder then deletes the letters that a person handles.
    pub fn for_person(opened: (Queue, QueueFacts), progress: Progress, deadline: Deadline) -> Self {
        let archiving = Archiving::new(Mode::Keep, Copies::Checked, deadline);
        Self { archiving, ..Self::for_sweep(opened, Mode::Keep, progress, deadline) }
    }

    /// Receives until the segment is full, the queue runs dry or `receiving` ends.
    ///
    /// A receive is never abandoned: its letters would be hidden with no receipt to release them.
    pub(crate) async fn gather(
        &mut self,
        ledger: &mut OpenLedger,
        wait: Duration,
        receiving: &Deadline,
    ) -> Result<Round, StoreError> {
        let queue = self.queue.clone();
        let (mut round, mut archived) = (Round::default(), Ok(()));
        let mut receives = FuturesUnordered::new();
        self.concurrency.restart();
        loop {
            round.is_full = self.is_full();
            let may_ask = archived.is_ok() && !round.is_full && self.may_receive(receiving);
            while may_ask && receives.len() < self.concurrency.receives() {
                let (asked_at, receive) = (Instant::now(), queue.receive(wait, self.held.hiding()));
                receives.push(receive.map(move |reply| (asked_at, reply)));
            }
            let Some((asked_at, reply)) = receives.next().await else { break };
            let letters = reply.unwrap_or_else(|error| {
                round.error = Some(error);
                Vec::new()
            });
            self.concurrency.observe(&letters);
            round.was_flowing = letters.len() == BATCH_MAX_ENTRIES;
            for Received { letter, receipt } in letters {
                let key = LetterKey::of(&letter.message_id);
                if self.held.insert(key, receipt, asked_at) {
                    round.fresh.push(key);
                    self.progress.advance(1);
                }
                if archived.is_ok() {
                    archived = self.archiving.on_received(ledger, key, letter).await;
                }
            }
            // In a flood a reply is always ready, and the last batch's deletes need a turn too.
            tokio::task::yield_now().await;
        }
        archived?;
        self.archiving.flush(ledger).await?;
        Ok(round)
    }

    fn may_receive(&self, receiving: &Deadline) -> bool {
        !receiving.remaining().is_zero()
            && !self.progress.is_stopped()
            && self.held.count() < HELD_MAX_LETTERS
    }

    fn is_full(&self) -> bool {
        let has_many_deletes = self.archiving.mode == Mode::Drain
            && self.archiving.archived_letters() >= DELETES_MAX_PENDING;
        has_many_deletes || self.archiving.has_full_segment()
    }
}
