//! Receiving letters, and streaming the new ones into a segment.

use std::{collections::BTreeMap, time::Duration};

use dlo_model::{
    Mode,
    diagnosis::{Diagnoser, Diagnosis},
    ledger::{LetterKey, Tally},
};
use dlo_queue::{Queue, Receipt, Received};
use dlo_runtime::{Run, aws::AwsError};
use dlo_store::Segment;
use futures::{StreamExt, stream::FuturesUnordered};

use crate::{Watch, pace::Pace, unfiled::Unfiled};

const DELETES_MAX_PENDING: usize = 10_000;
/// A trickle never runs dry, and its letters should not wait for a full segment.
const ROUND_MAX_TIME: Duration = Duration::from_secs(10);
/// Just above the in-flight cap of SQS.
pub const HELD_MAX_LETTERS: usize = 125_000;

pub struct Intake {
    pub queue: Queue,
    pub mode: Mode,
    /// `None` archives letters without looking inside them.
    pub diagnoser: Option<Diagnoser>,
    pub tally: Tally,
    pub unfiled: Unfiled,
    pub segment: Segment,
    /// Letters that are invisible because of us.
    pub held: BTreeMap<LetterKey, Receipt>,
    pub seen: u64,
    pub pace: Pace,
    pub watch: Watch,
}

#[derive(Default)]
pub struct Round {
    /// Letters that we were not holding already.
    pub fresh: u64,
    /// It ended because there is enough to store, not because the queue ran dry.
    pub is_full: bool,
    pub error: Option<AwsError>,
}

impl Intake {
    /// Receives until the segment is full, the queue runs dry or `receiving` ends. Letters stay
    /// hidden until `whole` ends.
    ///
    /// A receive is never abandoned: its letters would be hidden with no receipt to release them.
    pub async fn gather(&mut self, wait: Duration, receiving: &Run, whole: &Run) -> Round {
        let (queue, seen_before) = (self.queue.clone(), self.seen);
        let run = receiving.at_most(ROUND_MAX_TIME);
        let mut round = Round::default();
        let mut receives = FuturesUnordered::new();
        self.pace.restart();
        loop {
            round.is_full = self.is_full();
            let may_ask = !round.is_full
                && !run.remaining().is_zero()
                && !self.watch.is_stopped()
                && self.held.len() < HELD_MAX_LETTERS;
            while may_ask && receives.len() < self.pace.receives() {
                receives.push(queue.receive(wait, whole.remaining()));
            }
            let Some(reply) = receives.next().await else { break };
            let letters = reply.unwrap_or_else(|error| {
                round.error = Some(error);
                Vec::new()
            });
            self.pace.observe(&letters);
            for received in letters {
                self.take(received, whole);
            }
            // In a flood a reply is always ready, and the last batch's deletes need a turn too.
            tokio::task::yield_now().await;
        }
        self.file(whole);
        round.fresh = self.seen - seen_before;
        round
    }

    /// Whether every letter received has been handed on to be stored.
    pub fn is_empty(&self) -> bool {
        self.segment.letters() == 0 && self.unfiled.is_empty()
    }

    fn is_full(&self) -> bool {
        self.segment.is_full()
            || (self.mode == Mode::Drain && self.held.len() >= DELETES_MAX_PENDING)
    }

    fn take(&mut self, Received { letter, receipt }: Received, run: &Run) {
        let key = LetterKey::of(&letter.message_id);
        if self.held.insert(key, receipt).is_none() {
            self.seen += 1;
            self.watch.advance(1);
        }
        if self.tally.recognise(key, self.mode) {
            return;
        }
        let arn = &self.tally.counts.queue_arn;
        let diagnosis = match &self.diagnoser {
            Some(diagnoser) => diagnoser.diagnose(&letter, arn),
            None => Diagnosis::skipped(arn),
        };
        self.unfiled.push(key, letter, diagnosis);
        if self.unfiled.is_full() {
            self.file(run);
        }
    }

    fn file(&mut self, run: &Run) {
        std::mem::take(&mut self.unfiled).file(&mut self.tally, &mut self.segment, self.mode, run);
    }
}
