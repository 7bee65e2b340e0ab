//! SQS's own move task, with the letters archived before it and the move recorded after it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use dlo_model::{
    LetterKey, QueueArn,
    ledger::{ActionKind, HandledLetter, IndexEntry, Reason},
};
use dlo_queue::Move;
use dlo_sweep::{Ending, QueueLock};

use crate::{Purpose, QueueLocker, RedriveError, lag::Lag, move_task::MoveTask};

const LETTERS_PER_ENTRY: usize = 2_000;
/// A move takes every letter, so all must be archived, however deep the queue.
const LONGEST_READING: Duration = Duration::from_mins(10);
/// A reading that brings this many new letters may have ended before the queue ran dry.
const MANY_LETTERS: usize = 100;

pub struct ManagedMove<'a> {
    pub locker: &'a QueueLocker,
    pub queue: QueueArn,
    /// In place of each letter's own source queue.
    pub to: Option<QueueArn>,
}

/// The open letters that were in the queue at one time.
pub struct QueuedLetters(BTreeMap<LetterKey, IndexEntry>);

impl QueuedLetters {
    pub fn count(&self) -> u64 {
        self.0.len() as u64
    }
}

/// What the journal was told of a move.
pub enum Recorded {
    /// So many letters are now redriven.
    Letters(u64),
    /// It could not be seen which letters were moved, so a sweep will find that they have left.
    Nothing,
}

impl ManagedMove<'_> {
    /// Archives the letters that a move would take, and deletes nothing.
    pub async fn plan(&self) -> Result<QueuedLetters, RedriveError> {
        self.archive_all(async |_| Ok(())).await
    }

    /// Like [`Self::plan`], for just before the move.
    pub async fn prepare(&self) -> Result<QueuedLetters, RedriveError> {
        // A run that died left handled letters behind, and SQS would send them again.
        self.archive_all(async |lock| Ok(lock.commit_and_delete_handled(&lock.held()).await?)).await
    }

    /// Starts the move, follows it to its end and records it. A request to stop cancels it. The
    /// inner error is that of the recording, by when SQS has moved the letters.
    pub async fn run(
        &self,
        before: &QueuedLetters,
        per_second: u16,
    ) -> Result<(Move, Result<Recorded, RedriveError>), RedriveError> {
        let mut task =
            MoveTask::start(self.locker, &self.queue, self.to.as_ref(), per_second).await?;
        task.follow(before.count()).await?;
        self.locker.progress.resume();
        let recorded = self.record(before, &mut task).await;
        Ok((task.state, recorded))
    }

    /// Cancels the move that is running, which is not instant and undoes nothing.
    pub async fn cancel(&self) -> Result<Move, RedriveError> {
        let mut task = MoveTask::running(self.locker, &self.queue).await?;
        self.locker.progress.stop();
        task.follow(task.state.moved).await?;
        Ok(task.state)
    }

    /// Records as redriven the letters that were there `before` and are not now, since SQS does not
    /// say which it moved. It waits until the queue's count and the task's both bear that out.
    async fn record(
        &self,
        before: &QueuedLetters,
        task: &mut MoveTask<'_>,
    ) -> Result<Recorded, RedriveError> {
        let mut lag = Lag::begin(self.locker);
        loop {
            let is_last_look = lag.is_over();
            let work = async |lock: &mut QueueLock| {
                let ending = self.read_until_dry(lock, &lag).await?;
                task.refresh().await?;
                // The letters from before are the first of their FIFO groups, and so within reach.
                let has_seen_all = lock.unreached(ending) == 0
                    || ending == Ending::Short(Reason::FifoGroupBlocked);
                let mut gone = before.0.clone();
                gone.retain(|key, _| !lock.holds(*key));
                // The count is approximate, so in the end it need only show that something moved.
                let moved = task.state.moved;
                let is_borne_out = moved >= gone.len() as u64 || (is_last_look && moved > 0);
                if !has_seen_all || !is_borne_out {
                    return Ok(None);
                }
                let handled = self.with_destinations(gone).await?;
                for letters in handled.chunks(LETTERS_PER_ENTRY) {
                    let kind = ActionKind::Letters(letters.to_vec());
                    lock.record(&self.locker.person, None, kind).await?;
                }
                Ok(Some(handled.len() as u64))
            };
            match self.locker.hold(&self.queue, Purpose::Letters, work).await {
                Ok(Some(letters)) => return Ok(Recorded::Letters(letters)),
                Ok(None) if !is_last_look => lag.wait().await,
                Ok(None) | Err(RedriveError::Interrupted) => return Ok(Recorded::Nothing),
                Err(error) => return Err(error),
            }
        }
    }

    /// Does `then` in the turn that holds every letter.
    async fn archive_all(
        &self,
        then: impl AsyncFn(&mut QueueLock) -> Result<(), RedriveError>,
    ) -> Result<QueuedLetters, RedriveError> {
        let mut lag = Lag::begin(self.locker);
        loop {
            let work = async |lock: &mut QueueLock| {
                let ending = self.read_until_dry(lock, &lag).await?;
                match lock.unreached(ending) {
                    0 => {}
                    // SQS may still be counting letters that were deleted or moved a moment ago.
                    _ if ending == Ending::Short(Reason::HeldElsewhere) && !lag.is_over() => {
                        return Ok(None);
                    }
                    out_of_reach => return Err(RedriveError::UnarchivedInMove(out_of_reach)),
                }
                let entry_of = |key| Some((key, lock.ledger.writer.entry(key)?.clone()));
                let held = lock.held().into_iter().filter_map(entry_of);
                let open = held.filter(|(_, entry)| !entry.status.is_handled()).collect();
                then(lock).await?;
                Ok(Some(QueuedLetters(open)))
            };
            match self.locker.hold(&self.queue, Purpose::Letters, work).await? {
                Some(letters) => return Ok(letters),
                None => lag.wait().await,
            }
        }
    }

    /// A reading ends once it holds as many as SQS counts, and a flood may not be counted yet.
    async fn read_until_dry(
        &self,
        lock: &mut QueueLock,
        lag: &Lag<'_>,
    ) -> Result<Ending, RedriveError> {
        loop {
            let held_before = lock.held().len();
            let ending = self.locker.read_queue(lock, LONGEST_READING).await?;
            if lock.held().len() < held_before + MANY_LETTERS || lag.is_over() {
                return Ok(ending);
            }
        }
    }

    /// Only a letter's record says where it came from.
    async fn with_destinations(
        &self,
        mut moved: BTreeMap<LetterKey, IndexEntry>,
    ) -> Result<Vec<HandledLetter>, RedriveError> {
        let segments: BTreeSet<_> = moved.values().map(|entry| entry.segment.clone()).collect();
        let mut reader = self.locker.store.read_segments(self.queue.name(), segments);
        let mut handled = Vec::new();
        while let Some((_, record)) = reader.next().await? {
            let source = record.source_queue_arn.as_ref().and_then(|arn| arn.parse().ok());
            if let Some(destination) = self.to.as_ref().or(source.as_ref())
                && let Some(entry) = moved.remove(&LetterKey::of(&record.message_id))
            {
                let redriven_to = Some(destination.name().to_string());
                handled.push(HandledLetter { redriven_to, ..HandledLetter::of(&entry) });
            }
        }
        Ok(handled)
    }
}
