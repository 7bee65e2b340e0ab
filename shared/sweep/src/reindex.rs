//! Carrying a migration or a rebuild on, in steps that any later run can take up.

use std::collections::{BTreeSet, HashSet};

use dlo_model::{
    LetterKey, Record,
    ledger::{Action, EarlierState, Recount, Reindex, ReindexKind, SegmentName, Status, Survey},
};
use dlo_runtime::Deadline;
use dlo_store::{Days, Loss, StoreError};
use tracing::{info, warn};

use crate::QueueLock;

impl QueueLock {
    /// Works on an unfinished migration or rebuild until it is done or `until` ends. Returns the
    /// segments that could not be read whole. A segment that has been begun is always finished.
    pub async fn reindex(&mut self, until: &Deadline) -> Result<Vec<Loss>, StoreError> {
        let Some(reindex) = self.counts().reindex.clone() else { return Ok(Vec::new()) };
        let mut segments = self.ledger.store.segments(self.ledger.queue(), Days::default()).await?;
        segments.retain(|segment| reindex.has_yet_to_read(segment));
        let (mut losses, is_done) = self.index_segments(segments, &reindex.kind, until).await?;
        if is_done {
            self.note_done_through(reindex.last_segment.clone());
        }
        self.commit().await?;
        if is_done {
            let mut lost_segments = self.settle_index(reindex, until).await?;
            lost_segments.retain(|segment| losses.iter().all(|loss| loss.segment != *segment));
            let reader = self.ledger.store.read_segments(self.ledger.queue(), lost_segments);
            losses.extend(reader.check().await?);
        }
        for loss in &losses {
            warn!(queue = %self.ledger.queue(), "{loss}");
        }
        Ok(losses)
    }

    /// Gives each letter of these segments an entry. Also returns whether it reached the end.
    async fn index_segments(
        &mut self,
        segments: Vec<SegmentName>,
        kind: &ReindexKind,
        until: &Deadline,
    ) -> Result<(Vec<Loss>, bool), StoreError> {
        // A line of an erased letter is passed over, so that no sample is taken from it.
        let mut indexed = self.erased_letters(kind, until).await?;
        self.index().scan(|_| true, |entry| indexed.extend([entry.key()])).await?;
        let mut reader = self.ledger.store.read_segments(self.ledger.queue(), segments);
        let mut current = None;
        while let Some((segment, record)) = reader.next().await? {
            if let Some(finished) = current.replace(segment.clone()).filter(|it| *it != segment) {
                self.note_done_through(Some(finished));
                if until.remaining().is_zero() {
                    return Ok((reader.losses, false));
                }
                self.commit_if_large().await?;
            }
            if indexed.insert(LetterKey::of(&record.message_id)) {
                self.index_letter(&record, segment, kind).await?;
            }
        }
        Ok((reader.losses, true))
    }

    async fn erased_letters(
        &self,
        kind: &ReindexKind,
        until: &Deadline,
    ) -> Result<HashSet<LetterKey>, StoreError> {
        let mut erased: HashSet<_> = self.ledger.earlier.erased().collect();
        // Version 1 could not erase.
        if let ReindexKind::Rebuild { .. } = kind {
            let note = |_, action: Action| {
                erased.extend(action.erased().iter().map(|it| LetterKey::of(&it.message_id)));
            };
            until.limit(self.ledger.store.scan_journal(self.ledger.queue(), note)).await??;
        }
        Ok(erased)
    }

    fn note_done_through(&mut self, segment: Option<SegmentName>) {
        if let Some(reindex) = &mut self.ledger.writer.counts.reindex {
            reindex.done_through = segment;
        }
    }

    async fn index_letter(
        &mut self,
        record: &Record<'_>,
        segment: SegmentName,
        kind: &ReindexKind,
    ) -> Result<(), StoreError> {
        let ledger = &mut self.ledger;
        let mut entry = ledger.earlier.entry(record, segment, kind);
        if let ReindexKind::Rebuild { .. } = kind {
            let (id, writer) = (entry.incident_id, &ledger.writer);
            if !writer.details.evidence.contains_key(&id) {
                ledger.load_evidence(writer.counts.bundles_needed(&writer.details, [id])).await?;
            }
            ledger.writer.restore(record, &mut entry, ledger.earlier.description(id));
        }
        ledger.writer.insert_uncounted(entry);
        Ok(())
    }

    /// Applies the journal to the whole index, and counts the incidents from it. If `until` ends
    /// first, the next run begins this again. Returns the segments that open letters have lost.
    async fn settle_index(
        &mut self,
        reindex: Reindex,
        until: &Deadline,
    ) -> Result<BTreeSet<SegmentName>, StoreError> {
        let journal = until.limit(self.ledger.store.journal(self.ledger.queue())).await??;
        let mut survey =
            Survey::new(reindex, &self.ledger.earlier, &journal, self.counts().actions);
        for page in self.ledger.writer.pages().values() {
            let read = self.ledger.store.index_page(self.ledger.queue(), &page.name);
            for entry in until.limit(read).await?? {
                survey.observe(&entry, &self.ledger.earlier);
            }
        }

        let missing = survey.missing_entries(&self.ledger.earlier);
        let drained =
            missing.iter().filter(|entry| entry.status == Status::Open && !entry.may_be_queued());
        let lost_segments = drained.map(|entry| entry.segment.clone()).collect();
        if !missing.is_empty() {
            for entry in missing {
                survey.observe(&entry, &self.ledger.earlier);
                self.ledger.writer.insert_without_segment(entry);
            }
            self.commit().await?;
        }

        let (mut recount, now) = (Recount::default(), self.deadline.now());
        for number in self.ledger.writer.pages().keys().copied().collect::<Vec<_>>() {
            until.limit(self.ledger.load_page(number)).await??;
            self.ledger.writer.settle_page(number, &survey, &mut recount, now);
            self.commit_if_large().await?;
        }
        self.ledger.writer.finish_reindex(&journal, recount, now);
        self.ledger.earlier = EarlierState::default();
        self.commit().await?;
        // A run that died just after its turn would leave the old pages until the next is due.
        self.committer.prune(&self.ledger.writer).await;
        let assumed_statuses = self.counts().assumed_statuses;
        info!(queue = %self.ledger.queue(), assumed_statuses, "finished the index");
        Ok(lost_segments)
    }
}
