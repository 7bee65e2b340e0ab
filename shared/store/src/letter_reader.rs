//! Archived letters as the index has them: each once, in its incident and with its status.

use std::collections::{BTreeSet, HashMap};

use dlo_model::{
    HOUR, LetterKey, Moment, Record,
    ledger::{IndexEntry, SegmentName, keys},
};
use jiff::Timestamp;

use crate::{IndexReader, Loss, SegmentReader, StoreError};

pub struct ArchivedLetter {
    pub entry: IndexEntry,
    /// Its `incident_id` is the entry's.
    pub record: Record<'static>,
}

/// Letters come in the order of their segments. Those that no sweep committed come last.
pub struct LetterReader {
    index: IndexReader,
    segments: SegmentReader,
    stage: Stage,
    /// The segment that is being read, and those of its entries that have not come yet.
    current: Option<(SegmentName, HashMap<String, IndexEntry>)>,
    /// Lines that have no entry for their segment: second copies, or letters never committed.
    unindexed: BTreeSet<LetterKey>,
    segments_with_unindexed: BTreeSet<SegmentName>,
    /// When the oldest of those was sent. No copy of them was archived before that.
    unindexed_since: Timestamp,
    /// A letter that SQS returned long after its delete has two entries.
    given: BTreeSet<LetterKey>,
    losses: Vec<Loss>,
    now: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Indexed,
    Uncommitted,
}

impl LetterReader {
    pub fn new(index: IndexReader, segments: Vec<SegmentName>, now: Timestamp) -> Self {
        Self {
            segments: index.store.read_segments(index.snapshot.counts.queue_arn.name(), segments),
            index,
            stage: Stage::Indexed,
            current: None,
            unindexed: BTreeSet::new(),
            segments_with_unindexed: BTreeSet::new(),
            unindexed_since: now,
            given: BTreeSet::new(),
            losses: Vec::new(),
            now,
        }
    }

    pub async fn next(&mut self) -> Result<Option<ArchivedLetter>, StoreError> {
        loop {
            let Some((segment, mut record)) = self.segments.next().await? else {
                if self.stage == Stage::Uncommitted {
                    return Ok(None);
                }
                self.turn_to_uncommitted().await?;
                continue;
            };
            let key = LetterKey::of(&record.message_id);
            let entry = match self.stage {
                Stage::Indexed => self.indexed_entry(key, segment, &record).await?,
                Stage::Uncommitted => (self.unindexed.contains(&key))
                    .then(|| self.index.snapshot.uncommitted(&record, segment, self.now)),
            };
            // An erasure that was killed leaves lines of letters that it has recorded.
            if let Some(entry) = entry.filter(|entry| self.given.insert(key) && !entry.is_erased())
            {
                record.incident_id = entry.incident_id;
                return Ok(Some(ArchivedLetter { entry, record }));
            }
        }
    }

    /// The segments that could not be read whole, so far.
    pub fn losses(&self) -> &[Loss] {
        match self.stage {
            Stage::Indexed => &self.segments.losses,
            Stage::Uncommitted => &self.losses,
        }
    }

    /// The entries of the letters that were lost with those segments. For after the last letter.
    pub async fn unreadable(&mut self) -> Result<Vec<IndexEntry>, StoreError> {
        let mut unreadable = Vec::new();
        for loss in &self.losses {
            let entries = self.index.entries_in(&loss.segment).await?.into_values();
            let unerased = entries.filter(|entry| !entry.is_erased());
            unreadable.extend(unerased.filter(|entry| !self.given.contains(&entry.key())));
        }
        unreadable.sort_by(|a, b| (a.sent_at, &a.message_id).cmp(&(b.sent_at, &b.message_id)));
        Ok(unreadable)
    }

    async fn indexed_entry(
        &mut self,
        key: LetterKey,
        segment: SegmentName,
        record: &Record<'_>,
    ) -> Result<Option<IndexEntry>, StoreError> {
        let (_, entries) = match &mut self.current {
            Some(current) if current.0 == segment => current,
            other => other.insert((segment.clone(), self.index.entries_in(&segment).await?)),
        };
        let entry = entries.remove(record.message_id.as_ref());
        if entry.is_none() {
            self.unindexed.insert(key);
            self.segments_with_unindexed.insert(segment);
            self.unindexed_since = self.unindexed_since.min(record.sent_at);
        }
        Ok(entry)
    }

    /// Finds the unindexed lines that are not second copies, and reads their segments again.
    async fn turn_to_uncommitted(&mut self) -> Result<(), StoreError> {
        self.stage = Stage::Uncommitted;
        self.current = None;
        self.losses = std::mem::take(&mut self.segments.losses);
        self.unindexed.retain(|key| !self.given.contains(key));
        if !self.unindexed.is_empty() {
            let unindexed = &mut self.unindexed;
            let strike_off = |entry: &IndexEntry| {
                unindexed.remove(&entry.key());
            };
            let first_day = keys::day(self.unindexed_since.plus(-HOUR));
            self.index.scan(|page| page.last_segment >= first_day, strike_off).await?;
        }
        if !self.unindexed.is_empty() {
            let queue = self.index.snapshot.counts.queue_arn.name();
            let segments = std::mem::take(&mut self.segments_with_unindexed);
            self.segments = self.index.store.read_segments(queue, segments);
        }
        Ok(())
    }
}
