//! Reading the index backwards, and only as far as one page of letters needs.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use dlo_model::{
    QueueName, Record,
    diagnosis::TextMatch,
    ledger::{Counts, IndexEntry, PageSummary, SegmentName, keys},
};
use dlo_redrive::Selection;
use dlo_runtime::Deadline;
use dlo_store::{IndexReader, Store, StoreError};
use futures::TryStreamExt;

use super::{Browsed, Position, Query, Rest, ShownLetter};
use crate::{OperationError, Viewer};

impl Viewer {
    pub async fn browse(&self, queue: &QueueName, query: Query) -> Result<Browsed, OperationError> {
        let mut browsed =
            Browsed { letters: Vec::new(), rest: Rest::None, losses: BTreeSet::new(), unopened: 0 };
        let Some(index) = self.index(queue).await? else { return Ok(browsed) };
        let counts = index.snapshot.counts.clone();
        let selection = Selection::new(query.filter.clone(), &[&counts])?;
        let mut walk = Walk {
            store: &self.store,
            queue,
            index,
            search: Search { selection, counts, before: query.before.clone() },
            found: Vec::new(),
            deadline: self.deadline.at_most(query.patience),
            browsed: &mut browsed,
            query: &query,
        };
        walk.find().await?;
        walk.read_records().await?;
        Ok(browsed)
    }
}

struct Walk<'a> {
    store: &'a Store,
    queue: &'a QueueName,
    query: &'a Query,
    index: IndexReader,
    search: Search,
    deadline: Deadline,
    /// Newest first.
    found: Vec<IndexEntry>,
    browsed: &'a mut Browsed,
}

/// What is looked for, and how far back the search has got.
struct Search {
    selection: Selection,
    counts: Counts,
    /// Everything from here on has been searched.
    before: Option<Position>,
}

impl Search {
    fn may_have_more_on(&self, page: &PageSummary) -> bool {
        is_before(&Position::start_of(&page.first_segment), self.before.as_ref())
            && self.selection.may_match_on(page, &self.counts)
    }
}

enum Noted {
    Match(String),
    Unopened(String),
}

impl Walk<'_> {
    async fn find(&mut self) -> Result<(), StoreError> {
        while let Some(oldest) = self.start_of_next_stretch() {
            let entries = self.entries_since(&oldest).await?;
            if self.query.phrase.is_some() || self.search.selection.reads_letters() {
                self.search_segments(entries, &oldest).await?;
            } else {
                self.found.extend(entries.into_values().rev());
                self.search.before = Some(Position::start_of(&oldest));
            }
            if self.is_over() {
                break;
            }
        }
        if self.found.len() > self.query.limit {
            self.found.truncate(self.query.limit);
            self.browsed.rest = self.found.last().map(Position::of).map_or(Rest::None, Rest::More);
        } else if self.start_of_next_stretch().is_some() {
            self.browsed.rest = self.search.before.clone().map_or(Rest::None, Rest::Unsearched);
        }
        Ok(())
    }

    /// One letter past the limit shows that there is a next page.
    fn is_over(&self) -> bool {
        self.found.len() > self.query.limit || self.deadline.remaining().is_zero()
    }

    /// The first segment of the newest page of the index that is still to be searched.
    fn start_of_next_stretch(&self) -> Option<SegmentName> {
        let pages = self.index.snapshot.pages.values();
        pages
            .filter(|page| self.search.may_have_more_on(page))
            .map(|page| page.first_segment.clone())
            .max()
    }

    /// Pages of the index can overlap, so a stretch of segments may take more than one.
    async fn entries_since(
        &mut self,
        oldest: &SegmentName,
    ) -> Result<BTreeMap<Position, IndexEntry>, StoreError> {
        let Search { selection, before, .. } = &self.search;
        let overlaps =
            |page: &PageSummary| page.last_segment >= *oldest && self.search.may_have_more_on(page);
        let mut entries = BTreeMap::new();
        let visit = |entry: &IndexEntry| {
            if entry.segment >= *oldest && selection.matches_entry(entry) {
                entries.insert(Position::of(entry), entry.clone());
            }
        };
        self.index.scan(overlaps, visit).await?;
        entries.retain(|position, _| is_before(position, before.as_ref()));
        Ok(entries)
    }

    async fn search_segments(
        &mut self,
        mut entries: BTreeMap<Position, IndexEntry>,
        oldest: &SegmentName,
    ) -> Result<(), StoreError> {
        entries.retain(|_, entry| !entry.is_erased());
        let segments: BTreeSet<_> = entries.values().map(|entry| entry.segment.clone()).collect();
        let keys = segments.iter().rev().map(|name| keys::segment(self.queue, name)).collect();
        let (phrase, conditions) =
            (self.query.phrase.clone(), self.query.filter.conditions.clone());
        let inspect = move |record: &Record<'_>| {
            if !conditions.iter().all(|condition| condition.holds_for(&record.letter())) {
                return None;
            }
            let id = || record.message_id.to_string();
            let Some(phrase) = &phrase else { return Some(Noted::Match(id())) };
            match phrase.find_in(record) {
                TextMatch::Found => Some(Noted::Match(id())),
                TextMatch::Unopened => Some(Noted::Unopened(id())),
                TextMatch::Absent => None,
            }
        };
        let mut scans = std::pin::pin!(self.store.scan(keys, inspect));
        for segment in segments.iter().rev() {
            let Some(scanned) = scans.try_next().await? else { break };
            self.browsed.losses.extend(scanned.damage.map(|damage| damage.to_string()));
            let start = Position::start_of(segment);
            self.keep_matches(entries.split_off(&start).into_values().rev(), scanned.found);
            self.search.before = Some(start);
            if self.is_over() {
                return Ok(());
            }
        }
        self.search.before = Some(Position::start_of(oldest));
        Ok(())
    }

    fn keep_matches(&mut self, entries: impl Iterator<Item = IndexEntry>, noted: Vec<Noted>) {
        let (mut matches, mut unopened) = (HashSet::new(), HashSet::new());
        for note in noted {
            match note {
                Noted::Match(id) => matches.insert(id),
                Noted::Unopened(id) => unopened.insert(id),
            };
        }
        for entry in entries {
            self.browsed.unopened += u64::from(unopened.contains(&entry.message_id));
            if matches.contains(&entry.message_id) {
                self.found.push(entry);
            }
        }
    }

    async fn read_records(self) -> Result<(), StoreError> {
        let archived = || self.found.iter().filter(|entry| !entry.is_erased());
        let ids: Arc<HashSet<_>> = Arc::new(archived().map(|it| it.message_id.clone()).collect());
        let keys: BTreeSet<_> =
            archived().map(|it| keys::segment(self.queue, &it.segment)).collect();
        let take = move |record: &Record<'_>| {
            ids.contains(record.message_id.as_ref()).then(|| record.clone().into_owned())
        };
        let mut records = HashMap::new();
        let mut scans = std::pin::pin!(self.store.scan(Vec::from_iter(keys), take));
        while let Some(scanned) = scans.try_next().await? {
            self.browsed.losses.extend(scanned.damage.map(|damage| damage.to_string()));
            records.extend(scanned.found.into_iter().map(|it| (it.message_id.to_string(), it)));
        }
        let shown =
            |entry: IndexEntry| ShownLetter { record: records.remove(&entry.message_id), entry };
        self.browsed.letters = self.found.into_iter().map(shown).collect();
        Ok(())
    }
}

fn is_before(position: &Position, bound: Option<&Position>) -> bool {
    bound.is_none_or(|bound| position < bound)
}
