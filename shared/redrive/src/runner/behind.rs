//! FIFO letters that the plan could not read, because they were behind others of their group.
//!
//! Their approval is the filter, the time of the plan and the number that it gave.

use std::collections::{BTreeSet, HashMap};

use dlo_model::{LetterKey, ledger::ChosenAs};
use dlo_sweep::QueueLock;

use super::{pending::PendingLetter, state::Runner};
use crate::{RedriveError, Selection, plan::ChosenLetter};

impl Runner<'_> {
    /// They are read back from the archive, which has them in the order of their groups.
    pub async fn newly_within_reach(
        &mut self,
        lock: &QueueLock,
    ) -> Result<Vec<PendingLetter>, RedriveError> {
        if !self.expects_more() {
            return Ok(Vec::new());
        }
        let selection = Selection::new(self.request.filter.clone(), &[lock.counts()])?;
        let held = lock.held().into_iter().filter(|key| !self.behind.passed_over.contains(key));
        let mut entries: HashMap<_, _> = held
            .filter_map(|key| Some((key, lock.ledger.writer.entry(key)?)))
            .filter(|(_, entry)| entry.is_kept() && entry.sent_at <= self.plan.made_at)
            .filter(|(_, entry)| {
                entry.return_of.as_ref().is_none_or(|of| of.job != Some(self.stored.id))
            })
            .filter(|(_, entry)| selection.matches_entry(entry))
            .collect();
        let segments: BTreeSet<_> = entries.values().map(|entry| entry.segment.clone()).collect();
        let mut reader = self.locker.store.read_segments(self.plan.queue.name(), segments);
        let approved = self.stored.job.handled + self.kept.len() as u64;
        let mut letters = Vec::new();
        while (letters.len() as u64) < self.behind.letters
            && self.request.has_room_after(approved + letters.len() as u64)
            && let Some((_, record)) = reader.next().await?
        {
            let key = LetterKey::of(&record.message_id);
            let Some(entry) = entries.remove(&key) else { continue };
            if !selection.matches(entry, &record) {
                self.behind.passed_over.insert(key);
                continue;
            }
            if let Some(options) = self.request.redrive() {
                let found =
                    self.routes.add(&record, options.to.as_ref(), &self.locker.directory).await?;
                if !self.stored.job.destinations.contains(&found) {
                    return Err(RedriveError::DestinationChanged { job: self.stored.id, found });
                }
            }
            let chosen = ChosenLetter::new(entry, ChosenAs::Open);
            letters.push(PendingLetter { chosen, record: Some(Box::new(record)) });
        }
        Ok(letters)
    }

    /// A letter that has just come within reach is in no incident until its cause has been looked
    /// up. Returns whether any was waiting for that.
    pub async fn find_causes_behind(&mut self) -> Result<bool, RedriveError> {
        if !self.expects_more() || self.request.filter.incidents.is_empty() {
            return Ok(false);
        }
        let counts = self.locker.store.counts(self.plan.queue.name()).await?.stored.into_body();
        let Some(counts) = counts.filter(|counts| counts.lookups.awaited > 0) else {
            return Ok(false);
        };
        let (sweeper, deadline) = (self.locker.sweeper(), self.locker.for_next_turn());
        if sweeper.logs.is_some() {
            Box::pin(sweeper.find_causes(&counts, &deadline, async |_| false)).await?;
        }
        Ok(true)
    }
}
