//! What a ledger needs as time passes, whether or not its queue is still there.

use std::collections::{BTreeSet, HashSet};

use dlo_model::{
    DAY, LetterKey, Moment,
    ledger::{CauseSource, IndexEntry, PageNumber, keys},
};
use dlo_runtime::Deadline;
use dlo_store::StoreError;

use crate::{QueueLock, grouping_buffer::GroupingBuffer};

impl QueueLock {
    /// Notes that no letter is in the queue any more, because it has been deleted.
    pub async fn note_queue_deleted(&mut self) -> Result<(), StoreError> {
        self.note_gone(|_| true).await?;
        // Whatever the last sweep could not reach has gone too.
        if let Some(last) = &mut self.ledger.writer.counts.last_sweep {
            last.depth = 0;
            last.shortfall = None;
        }
        Ok(())
    }

    /// Closes the letters that SQS must have expired and the drained ones that are too old, and
    /// forgets those whose segments have expired.
    pub(crate) async fn close_old_letters(&mut self) -> Result<(), StoreError> {
        let now = self.deadline.now();
        let oldest_possible = self.counts().oldest_possible_sent_at(now);
        self.note_gone(|entry| entry.sent_at < oldest_possible).await?;
        for number in self.ledger.writer.pages_to_age(now) {
            self.ledger.load_page(number).await?;
            self.ledger.writer.age_page(number, now);
            self.commit_if_large().await?;
        }

        let last_upkeep_at = self.counts().last_upkeep_at;
        if last_upkeep_at.is_some_and(|at| at.floor(DAY) < now.floor(DAY)) {
            let days = self.ledger.store.archived_days(self.ledger.queue()).await?;
            let first_day = days.into_iter().next().unwrap_or_else(|| keys::day(now));
            self.ledger.writer.drop_pages_before(&first_day);
        }
        self.ledger.writer.counts.last_upkeep_at = Some(now);
        Ok(())
    }

    async fn note_gone(&mut self, is_gone: impl Fn(&IndexEntry) -> bool) -> Result<(), StoreError> {
        self.ledger.load_pages(self.ledger.writer.pages_to_load(|_, page| page.queued > 0)).await?;
        self.ledger.writer.note_gone(|_, entry| is_gone(entry), self.deadline.now());
        Ok(())
    }

    /// When it is due, moves the open letters of the catch-all incidents to their own.
    pub(crate) async fn refile(&mut self, until: &Deadline) -> Result<(), StoreError> {
        let now = self.deadline.now();
        if self.counts().refile_at.is_none_or(|at| now < at) || until.remaining().is_zero() {
            return Ok(());
        }
        // If one of these letters kills this run, the next ones must not die of it too.
        self.ledger.writer.counts.refile_at = Some(now.plus(DAY));
        self.commit().await?;

        for number in self.ledger.writer.pages_to_refile() {
            if until.remaining().is_zero() {
                self.ledger.writer.counts.refile_at = Some(now);
                return Ok(());
            }
            self.refile_page(number).await?;
            self.commit_if_large().await?;
        }
        self.ledger.writer.counts.refile_at = None;
        Ok(())
    }

    async fn refile_page(&mut self, number: PageNumber) -> Result<(), StoreError> {
        self.ledger.load_page(number).await?;
        let entries = self.ledger.writer.letters_to_refile(number);
        let segments: BTreeSet<_> = entries.iter().map(|entry| entry.segment.clone()).collect();
        let mut waiting: HashSet<_> = entries.iter().map(|entry| entry.key()).collect();

        let mut reader = self.ledger.store.read_segments(self.ledger.queue(), segments);
        let mut buffer = GroupingBuffer::default();
        while let Some((_, record)) = reader.next().await? {
            if waiting.remove(&LetterKey::of(&record.message_id)) {
                let letter = record.letter();
                let diagnosis = self.ledger.writer.diagnose(&letter);
                buffer.push_diagnosed(letter, diagnosis);
            }
            if buffer.is_full() {
                self.move_letters(&std::mem::take(&mut buffer)).await?;
            }
        }
        self.move_letters(&buffer).await
    }

    async fn move_letters(&mut self, buffer: &GroupingBuffer) -> Result<(), StoreError> {
        self.ledger.load_evidence(self.ledger.writer.bundles_for(buffer.diagnoses())).await?;
        let writer = &mut self.ledger.writer;
        writer.preview(buffer.diagnoses());
        for (letter, diagnosis) in &buffer.diagnosed {
            writer.move_letter(letter, diagnosis, CauseSource::of(diagnosis), self.deadline.now());
        }
        Ok(())
    }
}
