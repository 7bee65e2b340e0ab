//! Filing received letters in the ledger, and writing them into a segment.

use std::collections::{BTreeSet, HashMap};

use dlo_model::{
    Letter, LetterKey, Mode, Record,
    ledger::{Filing, IndexEntry, SegmentName, keys},
};
use dlo_runtime::Deadline;
use dlo_store::{SegmentWriter, StoreError};
use tracing::warn;

use crate::{LogAccess, OpenLedger, grouping_buffer::GroupingBuffer};

/// Lambda is asked for the consumers of this many source queues at most.
const SOURCES_ASKED_ABOUT: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diagnosing {
    On,
    /// Letters are archived unread, because one of them may be what killed the last sweeps.
    Skipped,
}

/// Whether a letter's copy is read back before the letter counts as archived.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copies {
    /// For a holder that deletes nothing.
    Trusted,
    /// A bucket's own lifecycle rule, or a person, may have removed the segment.
    Checked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SegmentState {
    Whole,
    Lost,
}

pub struct Archiving {
    pub mode: Mode,
    pub diagnosing: Diagnosing,
    /// With none, letters await their cause if the stack reads any log.
    pub logs: Option<LogAccess>,
    sources_asked_about: BTreeSet<String>,
    copies: Copies,
    buffer: GroupingBuffer,
    segment: Option<SegmentWriter>,
    segments_begun: u64,
    checked: HashMap<SegmentName, SegmentState>,
    /// Letters that will be in the archive once the segment is committed.
    archived: BTreeSet<LetterKey>,
    /// How many letters have been counted for the first time.
    pub filed: u64,
    deadline: Deadline,
}

impl Archiving {
    pub fn new(mode: Mode, copies: Copies, deadline: Deadline) -> Self {
        Self {
            mode,
            diagnosing: Diagnosing::On,
            logs: None,
            sources_asked_about: BTreeSet::new(),
            copies,
            buffer: GroupingBuffer::default(),
            segment: None,
            segments_begun: 0,
            checked: HashMap::new(),
            archived: BTreeSet::new(),
            filed: 0,
            deadline,
        }
    }

    /// Whether every letter that was received has been filed.
    pub fn is_flushed(&self) -> bool {
        self.buffer.is_empty()
    }

    pub fn has_full_segment(&self) -> bool {
        self.segment.as_ref().is_some_and(SegmentWriter::is_full)
    }

    pub fn archived_letters(&self) -> usize {
        self.archived.len()
    }

    /// The segment, and the letters that may be deleted once it is committed.
    pub fn take(&mut self) -> (Option<SegmentWriter>, BTreeSet<LetterKey>) {
        (self.segment.take(), std::mem::take(&mut self.archived))
    }

    pub async fn on_received(
        &mut self,
        ledger: &mut OpenLedger,
        key: LetterKey,
        letter: Letter,
    ) -> Result<(), StoreError> {
        match ledger.writer.known(key) {
            Some(entry) if !self.needs_copy(entry) => self.recognise(ledger, key),
            Some(_) => self.buffer.push_recognised(letter),
            // It is held and left alone until a migration or a rebuild has reached its segment.
            None if ledger.earlier.knows(key) => {}
            None => {
                let filing = self.diagnose(ledger, &letter);
                self.buffer.push_diagnosed(letter, filing);
            }
        }
        if self.buffer.is_full() { self.flush(ledger).await } else { Ok(()) }
    }

    /// Files the letters that are waiting. All reading comes first, so a failure files none.
    pub async fn flush(&mut self, ledger: &mut OpenLedger) -> Result<(), StoreError> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        self.check_copies(ledger).await?;
        self.load_originals(ledger).await?;
        for (letter, filing) in &mut self.buffer.diagnosed {
            if ledger.writer.has_old_error(letter, filing) {
                *filing = ledger.writer.diagnose(letter);
            }
        }
        ledger.load_evidence(ledger.writer.bundles_for(self.buffer.filings())).await?;
        self.find_consumers(ledger).await;

        let buffer = std::mem::take(&mut self.buffer);
        ledger.writer.preview(buffer.filings(), self.deadline.now());
        for (letter, filing) in &buffer.diagnosed {
            self.file(ledger, letter, filing);
        }
        for letter in &buffer.recognised {
            self.replace_lost_copy(ledger, letter);
        }
        Ok(())
    }

    /// Whether a known letter should have a copy, and is not sure to.
    fn needs_copy(&self, entry: &IndexEntry) -> bool {
        self.copies == Copies::Checked
            && !entry.is_erased()
            && self.checked.get(&entry.segment) != Some(&SegmentState::Whole)
    }

    fn diagnose(&self, ledger: &OpenLedger, letter: &Letter) -> Filing {
        match self.diagnosing {
            Diagnosing::On => ledger.writer.diagnose(letter),
            Diagnosing::Skipped => Filing::undiagnosed(&ledger.writer.counts.queue_arn),
        }
    }

    fn recognise(&mut self, ledger: &mut OpenLedger, key: LetterKey) {
        ledger.writer.note_in_queue(key, self.mode);
        self.archived.insert(key);
    }

    async fn check_copies(&mut self, ledger: &OpenLedger) -> Result<(), StoreError> {
        let unchecked: BTreeSet<_> = (self.buffer.recognised.iter())
            .filter_map(|letter| ledger.writer.entry(LetterKey::of(&letter.message_id)))
            .map(|entry| entry.segment.clone())
            .filter(|segment| !self.checked.contains_key(segment))
            .collect();
        let losses = ledger.store.read_segments(ledger.queue(), unchecked.clone()).check().await?;
        self.checked.extend(unchecked.into_iter().map(|segment| (segment, SegmentState::Whole)));
        for loss in losses {
            warn!(queue = %ledger.queue(), "archiving letters again, because {loss}");
            self.checked.insert(loss.segment, SegmentState::Lost);
        }
        Ok(())
    }

    /// Tells the ledger which of the waiting letters' sources have a log to look their causes up in.
    async fn find_consumers(&mut self, ledger: &mut OpenLedger) {
        let Some(logs) = &self.logs else { return };
        let writer = &mut ledger.writer;
        for (letter, _) in &self.buffer.diagnosed {
            let source = letter.source_queue_arn().unwrap_or_default();
            let asked = &mut self.sources_asked_about;
            if asked.len() >= SOURCES_ASKED_ABOUT || asked.contains(source) {
                continue;
            }
            asked.insert(source.to_owned());
            let profile = &writer.counts.profile;
            if let Some(found) = logs.consumer(source, profile, &self.deadline).await
                && (found.consumer.log_group.is_some() || !logs.defers_to_stack(profile))
            {
                writer.consumers.insert(source.to_owned(), found.consumer);
            }
        }
    }

    /// Loads the earlier attempts of those waiting letters that are returns.
    async fn load_originals(&self, ledger: &mut OpenLedger) -> Result<(), StoreError> {
        let now = self.deadline.now();
        let letters: Vec<_> = (self.buffer.diagnosed.iter())
            .flat_map(|(letter, filing)| {
                let ids = filing.ids_as_a_return(LetterKey::of(&letter.message_id));
                ids.map(move |id| (id, letter.sent_at().unwrap_or(now)))
            })
            .collect();
        loop {
            let pages = ledger.writer.pages_for_returns(&letters);
            if pages.is_empty() {
                return Ok(());
            }
            ledger.load_pages(pages).await?;
        }
    }

    fn file(&mut self, ledger: &mut OpenLedger, letter: &Letter, filing: &Filing) {
        // SQS may have delivered it twice while it waited.
        if ledger.writer.known(LetterKey::of(&letter.message_id)).is_some() {
            return self.replace_lost_copy(ledger, letter);
        }
        let (mode, now) = (self.mode, self.deadline.now());
        if ledger.writer.erase_if_return(letter, filing, now) {
            self.archived.insert(LetterKey::of(&letter.message_id));
            return;
        }
        let segment = self.segment();
        let incident = ledger.writer.file(letter, filing, segment.name().clone(), mode, now);
        segment.push(&Record::new(
            letter,
            &ledger.writer.counts.queue_arn,
            &filing.diagnosis,
            incident,
            now,
        ));
        self.archived.insert(LetterKey::of(&letter.message_id));
        self.filed += 1;
    }

    /// Archives a known letter again, unless its copy is sure to be whole.
    fn replace_lost_copy(&mut self, ledger: &mut OpenLedger, letter: &Letter) {
        let key = LetterKey::of(&letter.message_id);
        let Some(entry) = ledger.writer.entry(key) else { return };
        if self.needs_copy(entry) {
            let (diagnosis, now) = (self.diagnose(ledger, letter).diagnosis, self.deadline.now());
            let queue = &ledger.writer.counts.queue_arn;
            let segment = self.segment();
            segment.push(&Record::new(letter, queue, &diagnosis, entry.incident_id, now));
            ledger.writer.replace_copy(key, segment.name().clone());
        }
        self.recognise(ledger, key);
    }

    fn segment(&mut self) -> &mut SegmentWriter {
        self.segment.get_or_insert_with(|| {
            self.segments_begun += 1;
            let name = keys::new_segment(
                self.deadline.now(),
                &self.deadline.run_id(),
                self.segments_begun,
            );
            self.checked.insert(name.clone(), SegmentState::Whole);
            SegmentWriter::new(name)
        })
    }
}
