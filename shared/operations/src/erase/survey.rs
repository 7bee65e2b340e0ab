//! Searching one queue, and every version of what the bucket has of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use dlo_model::{
    LetterKey, Record,
    ledger::{IndexEntry, SegmentName, keys},
};
use dlo_redrive::{Purpose, RedriveError, Selection};
use dlo_store::{IndexReader, Version};
use dlo_sweep::{Ending, QueueLock};

use super::{
    QueuePlan,
    criteria::Verdict,
    journal::Journal,
    work::{LONGEST_READING, Work},
};
use crate::{attempts::Attempts, lost::missing_segments, sighting::Sighting};

/// What the segments and the edits have, before the index is asked.
#[derive(Default)]
struct Sightings {
    /// By message id, each as if no sweep had committed it.
    matches: BTreeMap<String, IndexEntry>,
    near_misses: BTreeSet<LetterKey>,
    unopened: BTreeSet<LetterKey>,
    current_segments: BTreeSet<SegmentName>,
}

enum Noted {
    Erased,
    Judged(Verdict, Sighting),
}

impl Work<'_> {
    /// `met` is told of each letter, so that an id which no queue has can be refused.
    pub async fn survey(&self, met: &mut Selection) -> Result<QueuePlan, RedriveError> {
        let (mut plan, mut index) = self.look_at_queue().await?;
        let journal = Journal::read(&self.locker.store, self.name()).await?;
        plan.has_remains = journal.is_unfinished();
        plan.mentions = self.mentions(&journal).await?;
        let sightings = self.sightings(journal.erased, &index, &mut plan).await?;
        let missing = missing_segments(&mut index, &sightings.current_segments, plan.made_at);
        plan.damage.extend(missing.await?.iter().map(ToString::to_string));
        self.choose(sightings, &mut index, met, &mut plan).await?;
        Ok(plan)
    }

    /// Letters that no sweep has seen are archived first, so that one search finds them all.
    async fn look_at_queue(&self) -> Result<(QueuePlan, IndexReader), RedriveError> {
        let work = async |lock: &mut QueueLock| {
            let ending = self.locker.read_queue(lock, LONGEST_READING).await?;
            lock.commit().await?;
            let unreached = match ending {
                Ending::Short(reason) => Some((lock.unreached(ending), reason)),
                Ending::Complete | Ending::KeptUp => None,
            };
            let plan = QueuePlan {
                queue: self.queue.clone(),
                is_deleted: !lock.has_queue(),
                made_at: self.locker.deadline.now(),
                searched: 0,
                attempts: Vec::new(),
                has_remains: false,
                erased_in_queue: lock.held_erased().len() as u64,
                mentions: BTreeSet::new(),
                near_misses: 0,
                unopened: 0,
                unreached,
                damage: Vec::new(),
                reached: unreached.iter().flat_map(|_| lock.held()).collect(),
            };
            Ok((plan, lock.index()))
        };
        self.locker.hold(self.queue, Purpose::Letters, work).await
    }

    async fn sightings(
        &self,
        erased: BTreeSet<LetterKey>,
        index: &IndexReader,
        plan: &mut QueuePlan,
    ) -> Result<Sightings, RedriveError> {
        let (criteria, erased) = (Arc::new(self.criteria.clone()), Arc::new(erased));
        let inspect = move |record: &Record<'_>| {
            if erased.contains(&LetterKey::of(&record.message_id)) {
                return Some(Noted::Erased);
            }
            Some(Noted::Judged(criteria.judge(record)?, Sighting::of(record)))
        };
        let mut all = Sightings::default();
        self.scan(inspect, |version, scanned| {
            let segment = keys::within_letters(self.name(), &version.key);
            if version.is_current {
                plan.searched += segment.as_ref().map_or(0, |_| scanned.letters);
                plan.damage.extend(scanned.damage.map(|damage| damage.to_string()));
                all.current_segments.extend(segment.clone());
            } else if scanned.damage.is_some()
                // Otherwise the current version has the same letters, and has just been searched.
                && segment.as_ref().is_some_and(|name| !all.current_segments.contains(name))
            {
                let Version { key, id, .. } = version;
                plan.damage.push(format!(
                    "version {id} of the deleted `{key}` is damaged; delete that version"
                ));
            }
            for noted in scanned.found {
                let Noted::Judged(verdict, sighting) = noted else {
                    plan.has_remains = true;
                    continue;
                };
                let entry = sighting.entry(segment.clone(), &index.snapshot, plan.made_at);
                all.add(verdict, entry);
            }
        })
        .await?;
        Ok(all)
    }

    /// The index says which incident each letter is in, and which are its other attempts.
    async fn choose(
        &self,
        Sightings { mut matches, mut near_misses, mut unopened, .. }: Sightings,
        index: &mut IndexReader,
        met: &mut Selection,
        plan: &mut QueuePlan,
    ) -> Result<(), RedriveError> {
        let selection = &self.criteria.selection;
        let mut indexed = BTreeSet::new();
        let is_chosen = |entry: &IndexEntry| {
            met.note_met(entry);
            let is_sighted = matches.contains_key(&entry.message_id);
            if is_sighted {
                indexed.insert(entry.message_id.clone());
            }
            if !selection.matches_entry(entry) {
                near_misses.remove(&entry.key());
                unopened.remove(&entry.key());
                return false;
            }
            is_sighted
                || !selection.reads_letters()
                || entry.message_ids().any(|id| self.criteria.is_named(id))
        };
        let mut attempts = Attempts::default();
        attempts.add_from(index, |_| true, is_chosen).await?;
        matches.retain(|id, entry| !indexed.contains(id) && selection.matches_entry(entry));
        for uncommitted in matches.into_values() {
            met.note_met(&uncommitted);
            attempts.insert(uncommitted);
        }
        attempts.complete(index).await?;

        for entry in attempts.entries().filter(|entry| !entry.is_erased()) {
            near_misses.remove(&entry.key());
            unopened.remove(&entry.key());
            plan.attempts.push(entry.clone());
        }
        plan.near_misses = near_misses.len() as u64;
        plan.unopened = unopened.len() as u64;
        Ok(())
    }
}

impl Sightings {
    fn add(&mut self, verdict: Verdict, entry: IndexEntry) {
        match verdict {
            Verdict::Match => {
                self.matches.entry(entry.message_id.clone()).or_insert(entry);
            }
            Verdict::NearMiss => self.near_misses.extend([entry.key()]),
            Verdict::Unopened => self.unopened.extend([entry.key()]),
        }
    }
}
