//! What a ledger needs as time passes, whether or not its queue is still there.

use std::collections::BTreeSet;

use dlo_model::{
    DAY, Moment,
    ledger::{IndexEntry, LedgerWriter, keys},
};
use dlo_runtime::Deadline;
use dlo_store::StoreError;

use crate::{QueueLock, read_back::ReadBack};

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

    /// When it is due, moves the open letters of the catch-all and merged incidents on.
    pub(crate) async fn refile(&mut self, until: &Deadline) -> Result<(), StoreError> {
        let now = self.deadline.now();
        if self.counts().refile_at.is_none_or(|at| now < at) || until.remaining().is_zero() {
            return Ok(());
        }
        // If one of these letters kills this run, the next ones must not die of it too.
        self.ledger.writer.counts.refile_at = Some(now.plus(DAY));
        self.commit().await?;

        let pages = self.ledger.writer.pages_to_refile();
        let mut reader = ReadBack::new(pages, LedgerWriter::is_to_refile);
        while let Some(letters) = reader.next_batch(self, until).await? {
            let merged = self.counts().incidents.values().filter_map(|it| it.merged_into);
            let survivors: BTreeSet<_> = merged.collect();
            self.prepare_to_file(letters.iter().map(|letter| &letter.filing), survivors).await?;
            for letter in &letters {
                self.ledger.writer.refile(letter, self.deadline.now());
            }
        }
        // Moving letters can itself merge incidents, which makes this due again.
        let refile_at = &mut self.ledger.writer.counts.refile_at;
        refile_at.take_if(|at| *at == now.plus(DAY));
        if until.remaining().is_zero() {
            *refile_at = Some(now);
        }
        Ok(())
    }
}
