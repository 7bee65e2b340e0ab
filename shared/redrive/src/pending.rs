//! The letters of a plan that have not been handled yet, read as they are needed.

use std::collections::{HashMap, VecDeque};

use dlo_model::{LetterKey, Record, ledger::SegmentName};
use dlo_store::{Loss, SegmentReader, Store, StoreError};

use crate::{LetterSource, Operation, Plan, Request, check, plan::ChosenLetter};

const STEP_MAX_BYTES: usize = 8 << 20;

pub struct PendingLetter {
    pub chosen: ChosenLetter,
    /// What to send. A discard needs none.
    pub record: Option<Box<Record<'static>>>,
}

pub struct PendingLetters {
    /// These come first.
    ready: VecDeque<PendingLetter>,
    /// These are still to be found by `reader`.
    unread: HashMap<LetterKey, ChosenLetter>,
    reader: SegmentReader,
    /// FIFO letters that came within reach when those before them went. They come last.
    behind: VecDeque<PendingLetter>,
}

impl PendingLetters {
    pub fn new(plan: &Plan, request: &Request, store: &Store) -> Self {
        let chosen = plan.chosen.iter().cloned();
        let mut unread = HashMap::new();
        let mut segments = Vec::<SegmentName>::new();
        let mut ready = VecDeque::new();
        match (&request.operation, &request.source) {
            (Operation::Discard, _) => {
                ready.extend(chosen.map(|chosen| PendingLetter { chosen, record: None }));
            }
            (Operation::Redrive(_), LetterSource::Edited(records)) => {
                let edits: HashMap<_, _> = records
                    .iter()
                    .map(|record| (LetterKey::of(&record.message_id), record))
                    .collect();
                ready.extend(chosen.map(|chosen| {
                    let record = edits.get(&chosen.key).map(|record| Box::new((*record).clone()));
                    PendingLetter { chosen, record }
                }));
            }
            (Operation::Redrive(_), LetterSource::Open | LetterSource::Archive) => {
                segments.extend(plan.chosen.iter().map(|letter| letter.segment.clone()));
                segments.dedup();
                unread.extend(chosen.map(|letter| (letter.key, letter)));
            }
        }
        let reader = store.read_segments(plan.queue.name(), segments);
        Self { ready, unread, reader, behind: VecDeque::new() }
    }

    pub fn count(&self) -> u64 {
        (self.ready.len() + self.unread.len() + self.behind.len()) as u64
    }

    /// The next letters, at most `most` of them.
    pub async fn take(&mut self, most: usize) -> Result<Vec<PendingLetter>, StoreError> {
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
        while !self.unread.is_empty()
            && let Some((_, record)) = self.reader.next().await?
        {
            if let Some(chosen) = self.unread.remove(&LetterKey::of(&record.message_id)) {
                return Ok(Some(PendingLetter { chosen, record: Some(Box::new(record)) }));
            }
        }
        Ok(self.behind.pop_front())
    }

    /// For letters that were taken, and that their step had no time for.
    pub fn put_back(&mut self, letters: impl DoubleEndedIterator<Item = PendingLetter>) {
        for letter in letters.rev() {
            self.ready.push_front(letter);
        }
    }

    pub fn add_behind(&mut self, letter: PendingLetter) {
        self.behind.push_back(letter);
    }

    /// How many letters were not where the plan found them, and why. For after the last letter.
    pub fn into_unreadable(self) -> (u64, Vec<Loss>) {
        match self.unread.len() as u64 {
            0 => (0, Vec::new()),
            letters => (letters, self.reader.losses),
        }
    }
}
