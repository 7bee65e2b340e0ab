//! Recording an erasure by id, and deleting its letters from the queue.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use dlo_model::{
    LetterKey,
    ledger::{ActionKind, HandledLetter, IndexEntry, Status},
};
use dlo_redrive::{LONGEST_TURN, Purpose, RedriveError};
use dlo_sweep::{Ending, QueueLock};
use tokio::time::Instant;

use super::{
    QueuePlan, Removed,
    criteria::Verdict,
    work::{LONGEST_READING, Work},
};
use crate::attempts::Attempts;

/// About a megabyte, and few pages of the index to load for it.
const LETTERS_PER_ENTRY: usize = 5_000;
const LONG_POLL: Duration = Duration::from_secs(1);

impl Work<'_> {
    pub async fn record_and_delete(
        &self,
        plan: &QueuePlan,
        removed: &mut Removed,
    ) -> Result<(), RedriveError> {
        let record = async |lock: &mut QueueLock| {
            if plan.attempts.is_empty() && !plan.mentions.is_empty() {
                // With no entry, a later run could not tell that older versions are still to go.
                lock.record(&self.locker.person, None, ActionKind::Erase(Vec::new())).await?;
            }
            self.record(lock, plan.attempts.clone(), removed).await
        };
        self.locker.hold(self.queue, Purpose::Ledger, record).await?;

        let mut judged = plan.reached.clone();
        loop {
            let deleted_before = removed.from_queue;
            let turn = async |lock: &mut QueueLock| {
                Box::pin(self.delete_from_queue(lock, plan, &mut judged, removed)).await
            };
            let ending = self.locker.hold(self.queue, Purpose::Letters, turn).await?;
            // A FIFO group shows its next letters only once those before them are deleted or let go.
            if removed.from_queue == deleted_before || !matches!(ending, Ending::Short(_)) {
                return Ok(());
            }
        }
    }

    /// The plan may be minutes old, so it reads the letters' entries again, with any new attempts.
    async fn record(
        &self,
        lock: &mut QueueLock,
        letters: Vec<IndexEntry>,
        removed: &mut Removed,
    ) -> Result<(), RedriveError> {
        lock.commit().await?;
        let by_id = letters.into_iter().map(|entry| (entry.message_id.clone(), entry)).collect();
        let attempts = Attempts::of(&mut lock.index(), by_id).await?;
        let mut entries: Vec<_> = attempts.entries().filter(|entry| !entry.is_erased()).collect();
        entries.sort_by_key(|entry| &entry.segment);
        for entries in entries.chunks(LETTERS_PER_ENTRY) {
            let letters = entries.iter().map(|entry| HandledLetter::of(entry)).collect();
            // The journal takes an entry from anyone, so it cannot turn away a lost lease.
            lock.confirm().await?;
            lock.record(&self.locker.person, None, ActionKind::Erase(letters)).await?;
            removed.letters +=
                entries.iter().filter(|it| it.status != Status::Returned).count() as u64;
            lock.commit().await?;
        }
        Ok(())
    }

    async fn delete_from_queue(
        &self,
        lock: &mut QueueLock,
        plan: &QueuePlan,
        judged: &mut BTreeSet<LetterKey>,
        removed: &mut Removed,
    ) -> Result<Ending, RedriveError> {
        let ending = self.locker.read_queue(lock, LONGEST_READING).await?;
        let ends_at = Instant::now() + LONGEST_TURN;
        loop {
            if plan.unreached.is_some() {
                let newly_reached = self.matches_newly_reached(lock, plan, judged).await?;
                if !newly_reached.is_empty() {
                    self.record(lock, newly_reached, removed).await?;
                }
            }
            let erased = lock.held_erased();
            lock.commit_and_delete_handled(&erased).await?;
            removed.from_queue += erased.iter().filter(|key| !lock.holds(**key)).count() as u64;
            let may_go_on = matches!(ending, Ending::Short(_)) && Instant::now() < ends_at;
            if erased.is_empty() || !may_go_on || lock.receive(LONG_POLL).await?.is_empty() {
                return Ok(ending);
            }
            self.check_not_stopped()?;
        }
    }

    /// The letters that were in the queue when the plan was made, out of its reach, and that match.
    async fn matches_newly_reached(
        &self,
        lock: &QueueLock,
        plan: &QueuePlan,
        judged: &mut BTreeSet<LetterKey>,
    ) -> Result<Vec<IndexEntry>, RedriveError> {
        let mut entries: BTreeMap<_, _> = (lock.held().into_iter())
            .filter(|key| judged.insert(*key))
            .filter_map(|key| Some((key, lock.ledger.writer.entry(key)?)))
            .filter(|(_, entry)| !entry.is_erased() && entry.sent_at <= plan.made_at)
            .filter(|(_, entry)| self.criteria.selection.matches_entry(entry))
            .collect();
        if !self.criteria.selection.reads_letters() {
            return Ok(entries.into_values().cloned().collect());
        }
        let segments: BTreeSet<_> = entries.values().map(|entry| entry.segment.clone()).collect();
        let mut reader = self.locker.store.read_segments(self.name(), segments);
        let mut matches = Vec::new();
        while let Some((_, record)) = reader.next().await? {
            if let Some(entry) = entries.remove(&LetterKey::of(&record.message_id))
                && self.criteria.judge(&record) == Some(Verdict::Match)
            {
                matches.push(entry.clone());
            }
        }
        Ok(matches)
    }
}
