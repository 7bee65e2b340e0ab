//! Letters that have not been handled yet, read from the archive as they are needed.

use std::collections::{HashMap, VecDeque};

use dlo_model::{LetterKey, QueueName, Record, ledger::SegmentName};
use dlo_store::{Loss, SegmentReader, Store, StoreError};

use crate::{
    LetterSource, Request, check,
    destination::{READ_AHEAD_LETTERS, interleave_groups},
    plan::ChosenLetter,
};

const STEP_MAX_BYTES: usize = 8 << 20;

pub struct PendingLetter {
    pub chosen: ChosenLetter,
    /// What to send. A discard needs none.
    pub record: Option<Box<Record<'static>>>,
}

pub struct PendingLetters<'a> {
    /// These come first.
    ready: VecDeque<PendingLetter>,
    /// These are still to be found by `reader`.
    unread: HashMap<LetterKey, &'a ChosenLetter>,
    reader: SegmentReader,
    is_fifo: bool,
}

impl<'a> PendingLetters<'a> {
    pub fn new(
        letters: Vec<&'a ChosenLetter>,
        request: &Request,
        store: &Store,
        queue: &QueueName,
    ) -> Self {
        let (mut ready, mut unread) = (VecDeque::new(), HashMap::new());
        let mut segments = Vec::<SegmentName>::new();
        if request.redrive().is_none() || matches!(request.source, LetterSource::Edited(_)) {
            let edits = request.edits();
            ready.extend(letters.into_iter().map(|chosen| PendingLetter {
                record: edits.get(&chosen.key).map(|record| Box::new((*record).clone())),
                chosen: chosen.clone(),
            }));
        } else {
            segments.extend(letters.iter().map(|letter| letter.segment.clone()));
            segments.dedup();
            unread.extend(letters.into_iter().map(|letter| (letter.key, letter)));
        }
        Self {
            ready,
            unread,
            reader: store.read_segments(queue, segments),
            is_fifo: queue.is_fifo(),
        }
    }

    pub fn count(&self) -> u64 {
        (self.ready.len() + self.unread.len()) as u64
    }

    /// The next letters, at most `most` of them.
    pub async fn take(&mut self, most: usize) -> Result<Vec<PendingLetter>, StoreError> {
        if self.is_fifo {
            self.read_ahead().await?;
            interleave_groups(&mut self.ready, |letter| check::group(letter.record.as_deref()?));
        }
        let (mut letters, mut bytes) = (Vec::new(), 0);
        while letters.len() < most
            && bytes < STEP_MAX_BYTES
            && let Some(letter) = self.next().await?
        {
            bytes += letter.record.as_deref().map_or(0, check::size_bytes);
            letters.push(letter);
        }
        Ok(letters)
    }

    async fn next(&mut self) -> Result<Option<PendingLetter>, StoreError> {
        if let Some(letter) = self.ready.pop_front() {
            return Ok(Some(letter));
        }
        self.read().await
    }

    async fn read_ahead(&mut self) -> Result<(), StoreError> {
        let size = |letter: &PendingLetter| letter.record.as_deref().map_or(0, check::size_bytes);
        let mut bytes: usize = self.ready.iter().take(READ_AHEAD_LETTERS).map(size).sum();
        while self.ready.len() < READ_AHEAD_LETTERS
            && bytes < STEP_MAX_BYTES
            && let Some(letter) = self.read().await?
        {
            bytes += size(&letter);
            self.ready.push_back(letter);
        }
        Ok(())
    }

    async fn read(&mut self) -> Result<Option<PendingLetter>, StoreError> {
        while !self.unread.is_empty()
            && let Some((_, record)) = self.reader.next().await?
        {
            if let Some(chosen) = self.unread.remove(&LetterKey::of(&record.message_id)) {
                return Ok(Some(PendingLetter {
                    chosen: chosen.clone(),
                    record: Some(Box::new(record)),
                }));
            }
        }
        Ok(None)
    }

    /// For letters that were taken, and that their step had no time for.
    pub fn put_back(&mut self, letters: Vec<PendingLetter>) {
        for letter in letters.into_iter().rev() {
            self.ready.push_front(letter);
        }
    }

    /// The letters that were not where the plan found them, and why. For after the last letter.
    pub fn take_unreadable(&mut self) -> (Vec<LetterKey>, Vec<Loss>) {
        let keys: Vec<_> = self.unread.drain().map(|(key, _)| key).collect();
        let losses =
            if keys.is_empty() { Vec::new() } else { std::mem::take(&mut self.reader.losses) };
        (keys, losses)
    }
}
