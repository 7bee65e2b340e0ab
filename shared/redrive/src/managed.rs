//! SQS's own move task, with the letters archived before it and the move recorded after it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use dlo_model::{
    LetterKey, QueueArn,
    ledger::{ActionKind, HandledLetter, IndexEntry},
};
use dlo_queue::Move;
use dlo_sweep::QueueLock;

use crate::{Purpose, QueueLocker, RedriveError, Update};

const LETTERS_PER_ENTRY: usize = 2_000;
/// A move takes every letter, so all must be archived, however deep the queue.
const LONGEST_READING: Duration = Duration::from_mins(10);
const POLL: Duration = Duration::from_secs(1);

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

impl ManagedMove<'_> {
    /// Archives the letters that a move would take, and deletes nothing.
    pub async fn plan(&self) -> Result<QueuedLetters, RedriveError> {
        let work = async |lock: &mut QueueLock| self.archive_all(lock).await;
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    /// Like [`Self::plan`], for just before the move.
    pub async fn prepare(&self) -> Result<QueuedLetters, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let letters = self.archive_all(lock).await?;
            // A run that died left these behind, and SQS would send them again.
            lock.commit_and_delete_handled(&lock.held()).await?;
            Ok(letters)
        };
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    /// Starts the move and follows it to its end. A request to stop cancels it.
    pub async fn run(
        &self,
        letters: &QueuedLetters,
        per_second: u16,
    ) -> Result<Move, RedriveError> {
        self.locker
            .queues
            .sqs()
            .start_move(&self.queue, self.to.as_ref(), per_second.into())
            .await?;
        let ended = self.follow(letters.count()).await;
        self.locker.progress.resume();
        ended
    }

    /// Cancels the move that is running, which is not instant and undoes nothing.
    pub async fn cancel(&self) -> Result<Move, RedriveError> {
        let latest = self.locker.queues.sqs().latest_move(&self.queue).await?;
        let running = latest.filter(Move::is_running).ok_or_else(|| self.no_move())?;
        self.locker.progress.stop();
        self.follow(running.moved).await
    }

    /// Records as redriven the letters that were there `before` and are not now, since SQS does not
    /// say which it moved. Returns false if the queue's count has not settled enough to tell.
    pub async fn record(&self, mut before: QueuedLetters) -> Result<bool, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let ending = self.locker.read_queue(lock, LONGEST_READING).await?;
            if lock.unreached(ending) > 0 {
                return Ok(false);
            }
            before.0.retain(|key, _| !lock.holds(*key));
            for letters in self.with_destinations(before).await?.chunks(LETTERS_PER_ENTRY) {
                lock.record(&self.locker.person, None, ActionKind::Letters(letters.to_vec()))
                    .await?;
            }
            Ok(true)
        };
        self.locker.hold(&self.queue, Purpose::Letters, work).await
    }

    async fn archive_all(&self, lock: &mut QueueLock) -> Result<QueuedLetters, RedriveError> {
        let ending = self.locker.read_queue(lock, LONGEST_READING).await?;
        let out_of_reach = lock.unreached(ending);
        if out_of_reach > 0 {
            return Err(RedriveError::UnarchivedInMove(out_of_reach));
        }
        let entry_of = |key| Some((key, lock.ledger.writer.entry(key)?.clone()));
        let held = lock.held().into_iter().filter_map(entry_of);
        Ok(QueuedLetters(held.filter(|(_, entry)| !entry.status.is_handled()).collect()))
    }

    async fn follow(&self, letters: u64) -> Result<Move, RedriveError> {
        let sqs = self.locker.queues.sqs();
        self.locker.notify(Update::Handling(letters));
        loop {
            let task = sqs.latest_move(&self.queue).await?.ok_or_else(|| self.no_move())?;
            self.locker.notify(Update::Handled(task.moved));
            if !task.is_running() {
                self.locker.notify(Update::Paused);
                return Ok(task);
            }
            if let Some(handle) = &task.handle
                && task.status == "RUNNING"
                && self.locker.progress.is_stopped()
            {
                sqs.cancel_move(handle).await?;
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Only a letter's record says where it came from.
    async fn with_destinations(
        &self,
        QueuedLetters(mut moved): QueuedLetters,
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

    fn no_move(&self) -> RedriveError {
        RedriveError::NoMove(self.queue.name().clone())
    }
}
