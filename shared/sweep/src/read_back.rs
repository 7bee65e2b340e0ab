//! Reading archived letters back, a batch at a time, to file them again.

use std::collections::{BTreeSet, HashSet, VecDeque};

use dlo_model::{
    IncidentId, LetterKey,
    ledger::{Archived, Filing, IndexEntry, LedgerWriter, PageNumber},
};
use dlo_runtime::Deadline;
use dlo_store::{SegmentReader, StoreError};

use crate::{
    QueueLock,
    grouping_buffer::{MAX_BYTES, MAX_LETTERS},
};

/// Each batch is of one page of the index, which stays loaded until the next is asked for.
pub struct ReadBack<W> {
    pages: VecDeque<PageNumber>,
    is_wanted: W,
    /// The segments of the page that is being read, and its letters that have not come yet.
    current: Option<(SegmentReader, HashSet<LetterKey>)>,
}

impl<W: Fn(&LedgerWriter, &IndexEntry) -> bool> ReadBack<W> {
    pub fn new(pages: Vec<PageNumber>, is_wanted: W) -> Self {
        Self { pages: pages.into(), is_wanted, current: None }
    }

    /// Nothing, at the end or when the time is up.
    pub async fn next_batch(
        &mut self,
        lock: &mut QueueLock,
        until: &Deadline,
    ) -> Result<Option<Vec<Archived>>, StoreError> {
        while !until.remaining().is_zero() {
            let batch = self.read(&lock.ledger.writer).await?;
            if !batch.is_empty() {
                return Ok(Some(batch));
            }
            if let Some((_, unread)) = self.current.take() {
                lock.ledger.writer.note_unreadable(unread, lock.deadline.now());
            }
            lock.commit_if_large().await?;
            let Some(number) = self.pages.pop_front() else { break };
            lock.ledger.load_page(number).await?;
            let writer = &lock.ledger.writer;
            let wanted: Vec<_> =
                writer.entries_of(number).filter(|it| (self.is_wanted)(writer, it)).collect();
            let segments: BTreeSet<_> = wanted.iter().map(|entry| entry.segment.clone()).collect();
            let reader = lock.ledger.store.read_segments(lock.ledger.queue(), segments);
            self.current = Some((reader, wanted.into_iter().map(IndexEntry::key).collect()));
        }
        Ok(None)
    }

    async fn read(&mut self, writer: &LedgerWriter) -> Result<Vec<Archived>, StoreError> {
        let Some((reader, unread)) = &mut self.current else { return Ok(Vec::new()) };
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < MAX_LETTERS
            && bytes < MAX_BYTES
            && !unread.is_empty()
            && let Some((_, record)) = reader.next().await?
        {
            if unread.remove(&LetterKey::of(&record.message_id)) {
                let letter = record.letter();
                bytes += letter.size_bytes();
                let filing = writer.diagnose(&letter);
                batch.push(Archived { letter, archived_at: record.archived_at, filing });
            }
        }
        // The lease is renewed on this thread too.
        tokio::task::yield_now().await;
        Ok(batch)
    }
}

impl QueueLock {
    /// Loads what is needed to file letters in these ways, or to move them into these incidents.
    pub(crate) async fn prepare_to_file<'f>(
        &mut self,
        filings: impl Iterator<Item = &'f Filing> + Clone,
        incidents: BTreeSet<IncidentId>,
    ) -> Result<(), StoreError> {
        let writer = &self.ledger.writer;
        let mut bundles = writer.bundles_for(filings.clone());
        bundles.extend(writer.counts.bundles_needed(&writer.details, incidents));
        self.ledger.load_evidence(bundles).await?;
        self.ledger.writer.preview(filings, self.deadline.now());
        Ok(())
    }
}
