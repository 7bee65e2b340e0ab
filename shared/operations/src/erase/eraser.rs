//! An erasure in every queue. One that fails is named, and does not stop the others.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{
    QueueArn, QueueRef,
    ledger::{
        ActionKind, IndexEntry, LedgerDocument, List, Status,
        keys::{self, Scope},
    },
};
use dlo_redrive::{Filter, Purpose, RedriveError, Selection};
use dlo_store::{History, StoreError};
use dlo_sweep::QueueLock;

use super::{
    Failure, Plan, QueuePlan, Receipt, Removed, criteria::Criteria, journal::Journal, work::Work,
};
use crate::{OperationError, Operator, lookup::place_of};

pub struct Eraser<'a> {
    pub operator: &'a Operator,
    pub history: History,
}

impl Eraser<'_> {
    /// It archives what is in the queues, and removes nothing.
    pub async fn plan(
        &self,
        only: Option<&QueueRef>,
        filter: Filter,
    ) -> Result<Plan, OperationError> {
        let viewer = &self.operator.viewer;
        // Someone who may not erase learns that here, before any queue is held.
        self.history.list(&keys::document(Scope::Stack, List::NAME)).await?;
        let queues = match only {
            // As for a discard, the bucket need not have anything of it yet.
            Some(only) => vec![only.clone()],
            None => viewer.queues_to_search(None).await?,
        };
        let ledgers = viewer.ledgers_for(&filter, only).await?;
        let counts: Vec<_> = ledgers.iter().map(|ledger| &ledger.counts).collect();
        let mut met = Selection::new(filter, &counts)?;
        let criteria = Criteria::new(met.clone());

        let (mut plans, mut failures) = (Vec::new(), Vec::new());
        for given in &queues {
            let survey = async {
                let queue = self.operator.queue(given).await?;
                Ok::<_, OperationError>(self.work(&queue, &criteria).survey(&mut met).await?)
            };
            match Box::pin(survey).await {
                Ok(plan) => plans.push(plan),
                Err(error) if only.is_some() || error.is_interruption() => return Err(error),
                Err(error) => failures.push(Failure { queue: given.name().clone(), error }),
            }
        }
        if let Some(failure) = failures.pop_if(|_| plans.is_empty()) {
            return Err(failure.error);
        }
        if failures.is_empty() {
            met.require_ids_met(&place_of(only))?;
        }
        Ok(Plan { queues: plans, failures, criteria })
    }

    pub async fn carry_out(&self, Plan { queues, mut failures, criteria }: Plan) -> Receipt {
        let (mut removed, mut searched) = (BTreeMap::new(), Vec::new());
        for plan in queues {
            if !plan.has_work() {
                searched.push(plan);
                continue;
            }
            let queue = plan.queue.name().clone();
            let work = self.work(&plan.queue, &criteria);
            match Box::pin(work.erase(&plan, removed.entry(queue.clone()).or_default())).await {
                Ok(again) => searched.push(again),
                Err(error) => failures.push(Failure { queue, error: error.into() }),
            }
        }
        let locker = &self.operator.locker;
        Receipt {
            bucket: locker.store.bucket().to_owned(),
            by: locker.person.clone(),
            at: locker.deadline.now(),
            removed,
            searched,
            failures,
        }
    }

    fn work<'w>(&'w self, queue: &'w QueueArn, criteria: &'w Criteria) -> Work<'w> {
        Work { locker: &self.operator.locker, history: &self.history, criteria, queue }
    }
}

impl Work<'_> {
    /// Returns what a second search finds.
    async fn erase(
        &self,
        plan: &QueuePlan,
        removed: &mut Removed,
    ) -> Result<QueuePlan, RedriveError> {
        self.check_not_stopped()?;
        self.record_and_delete(plan, removed).await?;

        let journal = Journal::read(&self.locker.store, self.name()).await?;
        let mut index = self.index().await?;
        let (mut entries, mut redaction) = (BTreeMap::new(), self.redaction());
        let note_erased = |entry: &IndexEntry| {
            if entry.erasure > Some(journal.purged_through) {
                redaction.add(entry);
                entries.insert(entry.key(), entry.clone());
            } else if entry.is_erased() {
                redaction.add_earlier(entry);
            }
        };
        index.scan(|_| true, note_erased).await?;
        let entries: Vec<_> = entries.into_values().collect();

        removed.redriven_copies = self.redriven_copies(&entries).await?;
        self.purge(&journal, &entries, &mut index, removed).await?;
        self.scrub(&journal, &redaction, removed).await?;
        if journal.is_unfinished() && removed.is_all_gone() {
            let done = ActionKind::PurgeThrough(journal.last_erasure);
            let work = async |lock: &mut QueueLock| {
                Ok(lock.record(&self.locker.person, None, done).await?)
            };
            self.locker.hold(self.queue, Purpose::Ledger, work).await?;
        }
        self.survey(&mut self.criteria.selection.clone()).await
    }

    /// By destination.
    async fn redriven_copies(
        &self,
        entries: &[IndexEntry],
    ) -> Result<BTreeMap<String, u64>, StoreError> {
        let newest: Vec<_> =
            entries.iter().filter(|entry| entry.status == Status::Erased).collect();
        let ids: BTreeSet<_> = newest.iter().map(|entry| &entry.message_id).collect();
        let mut copies = BTreeMap::new();
        for number in newest.iter().filter_map(|entry| entry.action).collect::<BTreeSet<_>>() {
            let Some(action) = self.locker.store.action(self.name(), number).await? else {
                continue;
            };
            let own = action.letters().iter().filter(|letter| ids.contains(&letter.message_id));
            for destination in own.filter_map(|letter| letter.redriven_to.clone()) {
                *copies.entry(destination).or_default() += 1;
            }
        }
        Ok(copies)
    }
}
