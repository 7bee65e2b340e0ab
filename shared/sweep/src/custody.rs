//! A person's turn with a queue: the sweeper's lease, renewed for as long as they need it.
//!
//! Whatever is received is archived and then held, so that what SQS shows next has just arrived.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use dlo_model::{
    Letter, Mode, Moment, QueueFacts, QueueRef,
    ledger::{Action, Counts, Deed, LetterKey, Tally},
};
use dlo_queue::{Queue, Receipt, Received};
use dlo_runtime::{Run, aws::AwsError};
use dlo_store::{Segment, Store, StoreError};
use futures::{TryStreamExt, future::join_all};
use jiff::{SignedDuration, Timestamp};

use crate::{
    Sweeper, Watch, archive::Archive, intake::HELD_MAX_LETTERS, pace::Pace, unfiled::Unfiled,
};

/// Short, because a laptop that is shut keeps sweeps out until it ends.
const LEASE: SignedDuration = SignedDuration::from_secs(30);
/// A deep queue is hidden for longer, so that renewing costs at most 40 requests a second.
const LETTERS_PER_SECOND_HIDDEN: u64 = 200;
const LONGEST_HIDING: Duration = Duration::from_mins(10);
const IDLE_ROUNDS: u32 = 3;

#[derive(Debug, thiserror::Error)]
pub enum CustodyError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Queue(#[from] AwsError),
    #[error("{0}")]
    Unfit(String),
}

pub struct Custody {
    pub queue: Queue,
    pub facts: QueueFacts,
    pub store: Store,
    pub tally: Tally,
    /// Letters in the journal: true if one was redriven, false if it was only discarded.
    pub handled: HashMap<LetterKey, bool>,
    held: BTreeMap<LetterKey, Receipt>,
    /// New letters that are counted in the tally and not committed yet.
    segment: Segment,
    archive: Archive,
    /// The tally is ahead of what S3 confirmed, and must never be written.
    is_spoilt: bool,
    pace: Pace,
    hiding: Duration,
    hide_again: Run,
    renew_at: Timestamp,
    watch: Watch,
    run: Run,
}

impl Custody {
    /// Takes the lease, and finishes the bookkeeping of any run that died with it.
    pub async fn take(
        sweeper: &Sweeper,
        given: &QueueRef,
        run: &Run,
    ) -> Result<Self, CustodyError> {
        let store = sweeper.store.clone();
        let ((queue, facts), stored) =
            (sweeper.queues.open(given).await?, store.read(given.name()).await?);
        sweeper.vet(&facts, &stored).map_err(|stop| CustodyError::Unfit(stop.explain()))?;
        let (mut lease, counts) =
            store.lease(stored, &run.at_most(LEASE.unsigned_abs()), || Counts::new(&facts)).await?;
        let (tally, handled) = match load(&store, counts.clone()).await {
            Ok(loaded) => loaded,
            Err(error) => return Err(lease.release(&counts).await.err().unwrap_or(error).into()),
        };
        let hiding = LEASE.unsigned_abs()
            + Duration::from_secs(facts.depth.total() / LETTERS_PER_SECOND_HIDDEN);
        let hiding = hiding.min(LONGEST_HIDING);
        Ok(Self {
            archive: Archive::new(store.clone(), queue.clone(), lease, counts, *run),
            held: BTreeMap::new(),
            segment: Segment::default(),
            is_spoilt: false,
            pace: Pace::default(),
            hide_again: run.at_most(hiding / 2),
            renew_at: run.now(),
            watch: sweeper.watch.clone(),
            run: *run,
            queue,
            facts,
            tally,
            handled,
            store,
            hiding,
        })
    }

    pub fn holds(&self, key: LetterKey) -> bool {
        self.held.contains_key(&key)
    }

    /// How many letters SQS counts that are not held, going by the last depth that it gave.
    pub fn out_of_reach(&self) -> u64 {
        self.facts.depth.total().saturating_sub(self.held.len() as u64)
    }

    /// Receives until the queue runs dry, showing `met` each letter that was not held already.
    pub async fn hold_all(&mut self, mut met: impl FnMut(&Letter)) -> Result<(), CustodyError> {
        let mut idle_rounds = 0;
        while idle_rounds < IDLE_ROUNDS && !self.watch.is_stopped() {
            let fresh = self.receive(Duration::from_secs(1), &mut met).await?;
            idle_rounds = if fresh > 0 { 0 } else { idle_rounds + 1 };
            if fresh == 0 {
                self.facts = self.queue.facts().await?;
                if self.out_of_reach() == 0 {
                    break;
                }
            }
        }
        self.save().await
    }

    /// One round of receives. Returns how many letters were not held already.
    pub async fn receive(
        &mut self,
        wait: Duration,
        mut met: impl FnMut(&Letter),
    ) -> Result<u64, CustodyError> {
        self.keep_alive().await?;
        self.pace.restart();
        let receives = if self.held.len() < HELD_MAX_LETTERS { self.pace.receives() } else { 0 };
        let replies = join_all((0..receives).map(|_| self.queue.receive(wait, self.hiding))).await;
        let (mut unfiled, mut fresh, mut failure) = (Unfiled::default(), 0, None);
        for reply in replies {
            let letters = reply.map_err(|error| failure = Some(error)).unwrap_or_default();
            self.pace.observe(&letters);
            for Received { letter, receipt } in letters {
                let key = LetterKey::of(&letter.message_id);
                if self.held.insert(key, receipt).is_none() {
                    fresh += 1;
                    met(&letter);
                }
                if !self.tally.recognise(key, Mode::Keep) && !self.handled.contains_key(&key) {
                    let counts = &self.tally.counts;
                    let diagnosis = counts.profile.diagnoser.diagnose(&letter, &counts.queue_arn);
                    unfiled.push(key, letter, diagnosis);
                }
            }
        }
        unfiled.file(&mut self.tally, &mut self.segment, Mode::Keep, &self.run);
        self.watch.advance(fresh);
        if self.segment.is_full() {
            self.save().await?;
        }
        let is_fatal = |error: &AwsError| error.fault() != dlo_runtime::aws::Fault::OverLimit;
        failure.filter(is_fatal).map_or(Ok(fresh), |error| Err(error.into()))
    }

    /// Renews the lease, and the hiding of held letters, when either is due.
    pub async fn keep_alive(&mut self) -> Result<(), CustodyError> {
        if self.run.now() >= self.renew_at {
            self.save().await?;
        }
        if self.hide_again.remaining().is_zero() {
            self.hide_again = self.run.at_most(self.hiding / 2);
            let (keys, receipts): (Vec<_>, Vec<_>) =
                self.held.iter().map(|(key, it)| (*key, it)).unzip();
            let lost = self.queue.hide(&receipts, self.hiding).await.positions;
            // They will show again, and be held anew.
            lost.into_iter().for_each(|position| drop(self.held.remove(&keys[position])));
        }
        Ok(())
    }

    /// Commits what has been received, if anything has.
    pub async fn archive_arrivals(&mut self) -> Result<(), CustodyError> {
        if self.segment.letters() > 0 { self.save().await } else { self.keep_alive().await }
    }

    async fn save(&mut self) -> Result<(), CustodyError> {
        let now = self.run.now();
        self.is_spoilt = true;
        self.tally.counts.needs_sweep = true;
        self.archive
            .checkpoint(&mut self.tally, std::mem::take(&mut self.segment), now.plus(LEASE))
            .await?;
        (self.is_spoilt, self.renew_at) = (false, now.plus(LEASE / 3));
        Ok(())
    }

    /// Writes `deed` into the journal, and then into the counts.
    pub async fn record(&mut self, by: &str, deed: Deed) -> Result<(), CustodyError> {
        let action = Action { v: Action::VERSION, by: by.to_owned(), at: self.run.now(), deed };
        let number = self.tally.counts.actions + 1;
        self.store.put_action(self.facts.arn.name(), number, &action).await?;
        note_handled(&mut self.handled, &action);
        self.tally.apply(number, &action);
        self.save().await
    }

    /// Deletes those of `keys` that are held and in the journal. No other letter is ever deleted.
    pub async fn delete_handled(&mut self, keys: &[LetterKey]) -> Result<(), CustodyError> {
        let handled = keys.iter().filter(|key| self.handled.contains_key(key));
        let (keys, receipts): (Vec<_>, Vec<_>) =
            handled.filter_map(|key| Some((*key, self.held.get(key)?))).unzip();
        let unsettled = self.queue.delete(&receipts).await;
        for (position, key) in keys.into_iter().enumerate() {
            if unsettled.positions.binary_search(&position).is_err() {
                self.held.remove(&key);
                self.tally.confirm_deleted(key);
            }
        }
        unsettled.error.map_or(Ok(()), |error| Err(error.into()))
    }

    pub fn held(&self) -> Vec<LetterKey> {
        self.held.keys().copied().collect()
    }

    /// Makes the held letters visible, and gives the lease back. Returns the counts as S3 has them.
    pub async fn release(mut self) -> Result<Counts, CustodyError> {
        // Those that are not released show again by themselves.
        self.queue.release(&self.held.values().collect::<Vec<_>>()).await;
        if self.is_spoilt {
            self.archive.release(self.archive.saved.clone()).await?;
        } else {
            if self.segment.letters() > 0 {
                self.save().await?;
            }
            self.tally.finish(|key| self.held.contains_key(&key), false, self.run.now());
            self.archive.finish(&mut self.tally).await?;
        }
        Ok(self.archive.saved)
    }
}

async fn load(
    store: &Store,
    counts: Counts,
) -> Result<(Tally, HashMap<LetterKey, bool>), StoreError> {
    let queue = counts.queue_arn.name().clone();
    let (mut tally, mut handled) = (store.load_tally(counts).await?, HashMap::new());
    let mut journal = store.actions(&queue).await?;
    while let Some((number, action)) = journal.try_next().await? {
        note_handled(&mut handled, &action);
        if number > tally.counts.actions {
            tally.apply(number, &action);
        }
    }
    Ok((tally, handled))
}

fn note_handled(handled: &mut HashMap<LetterKey, bool>, action: &Action) {
    if let Deed::Letters(letters) = &action.deed {
        for letter in letters {
            *handled.entry(LetterKey::of(&letter.message_id)).or_default() |=
                letter.redriven_to.is_some();
        }
    }
}
