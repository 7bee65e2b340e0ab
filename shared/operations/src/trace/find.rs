//! Finding one queue's letters: by id in its index, or by text in its segments and edits.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{
    LetterKey, Record,
    diagnosis::TextMatch,
    ledger::{IndexEntry, SegmentName, keys},
};
use dlo_redrive::{Observer, Update};
use dlo_store::{Days, IndexReader, Store, StoreError};
use futures::TryStreamExt;
use jiff::Timestamp;

use super::Coverage;
use crate::{Phrase, attempts::Attempts, lost::missing_segments, sighting::Sighting};

pub struct Finder<'a> {
    pub store: &'a Store,
    pub index: &'a mut IndexReader,
    pub coverage: &'a mut Coverage,
    pub observer: &'a Observer,
    pub now: Timestamp,
}

pub struct Found {
    /// Those of the newest matches.
    pub attempts: Attempts,
    /// How many other messages match.
    pub more: u64,
}

enum Noted {
    Match(Sighting),
    Unopened,
}

/// The matches so far. Only the first few are kept whole, since a text can be in every letter.
struct Matches {
    room: usize,
    /// By message id, each as if no sweep had committed it.
    first: BTreeMap<String, IndexEntry>,
    all: BTreeSet<LetterKey>,
}

impl Finder<'_> {
    /// The id may be that of a letter, or of the copy that a redrive sent.
    pub async fn by_id(&mut self, id: &str) -> Result<Found, StoreError> {
        let has_id =
            |entry: &IndexEntry| entry.message_ids().any(|own| own.eq_ignore_ascii_case(id));
        let mut attempts = Attempts::default();
        attempts.add_newest(self.index, has_id).await?;
        // A copy that was not seen to be a return has no link to the letter that was sent as it.
        attempts.add_from(self.index, |page| page.redriven_between.is_some(), has_id).await?;
        attempts.complete(self.index).await?;
        self.coverage.letters = self.indexed_letters();
        Ok(Found { attempts, more: 0 })
    }

    pub async fn by_text(&mut self, phrase: &Phrase, room: usize) -> Result<Found, StoreError> {
        let queue = self.coverage.queue.clone();
        let segments = self.store.segments(&queue, Days::default()).await?;
        self.coverage.segments = segments.len() as u64;
        self.coverage.archived_since = segments.first().and_then(SegmentName::begun_at);
        let mut matches = Matches { room, first: BTreeMap::new(), all: BTreeSet::new() };

        (self.observer)(Update::Searching(queue.clone(), self.coverage.segments));
        let newest_first = segments.iter().rev().map(|name| keys::segment(&queue, name));
        let scanned = self.scan(newest_first.collect(), phrase, &mut matches).await;
        (self.observer)(Update::Paused);
        (self.coverage.letters, self.coverage.unopened) = scanned?;
        self.scan(self.store.edits_keys(&queue).await?, phrase, &mut matches).await?;

        // Reading the whole index takes as long again, and is needed only if the numbers differ.
        if self.coverage.letters != self.indexed_letters() {
            let listed = segments.into_iter().collect();
            let missing = missing_segments(self.index, &listed, self.now).await?;
            self.coverage.problems.extend(missing.iter().map(ToString::to_string));
        }
        let attempts = Attempts::of(self.index, matches.first).await?;
        for entry in attempts.entries() {
            matches.all.remove(&entry.key());
        }
        Ok(Found { attempts, more: matches.all.len() as u64 })
    }

    fn indexed_letters(&self) -> u64 {
        self.index
            .snapshot
            .pages
            .values()
            .map(|page| page.entries.saturating_sub(page.erased) as u64)
            .sum()
    }

    /// Returns how many letters it read, and how many of them it could not open.
    async fn scan(
        &mut self,
        keys: Vec<String>,
        phrase: &Phrase,
        matches: &mut Matches,
    ) -> Result<(u64, u64), StoreError> {
        let phrase = phrase.clone();
        let inspect = move |record: &Record<'_>| match phrase.find_in(record) {
            TextMatch::Found => Some(Noted::Match(Sighting::of(record))),
            TextMatch::Unopened => Some(Noted::Unopened),
            TextMatch::Absent => None,
        };
        let (mut objects, mut letters, mut unopened) = (0, 0, 0);
        let mut scans = std::pin::pin!(self.store.scan(keys, inspect));
        while let Some(scanned) = scans.try_next().await? {
            objects += 1;
            (self.observer)(Update::Handled(objects));
            letters += scanned.letters;
            self.coverage.problems.extend(scanned.damage.map(|damage| damage.to_string()));
            let segment = keys::within_letters(&self.coverage.queue, &scanned.key);
            for noted in scanned.found.into_iter().rev() {
                let Noted::Match(sighting) = noted else {
                    unopened += 1;
                    continue;
                };
                let is_new = matches.all.insert(LetterKey::of(&sighting.message_id));
                if is_new && matches.first.len() < matches.room {
                    let entry = sighting.entry(segment.clone(), &self.index.snapshot, self.now);
                    matches.first.insert(sighting.message_id, entry);
                }
            }
        }
        Ok((letters, unopened))
    }
}
