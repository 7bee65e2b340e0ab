//! Listing archived letters, each with its status.

use std::collections::VecDeque;

use dlo_model::{
    QueueName, QueueRef, Record,
    ledger::{CauseSource, Holder, Status},
};
use dlo_redrive::{Filter, Search, Selection};
use dlo_store::{IndexReader, Loss, StoreError, no_incidents};
use dlo_sweep::{LockRequest, QueueLock};
use serde::Serialize;

use crate::{
    OperationError, Viewer,
    lookup::{archived_arn, check_same_queue},
    sent_edits::{SentEdit, SentEdits},
};

/// Its JSON is a line of `dlo letters`.
#[derive(Serialize)]
pub struct ListedLetter {
    #[serde(flatten)]
    pub record: Record<'static>,
    pub status: Status,
    /// Why it is in its incident.
    pub cause: CauseSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_edited: Option<SentEdit>,
}

/// The letters that match a filter, a queue at a time.
pub struct Letters<'v> {
    viewer: &'v Viewer,
    selection: Selection,
    /// What is being searched, for an error to name.
    place: String,
    queues: VecDeque<QueueName>,
    search: Option<(QueueName, Search)>,
    losses: Vec<Loss>,
    edits: SentEdits,
}

impl Viewer {
    pub async fn letters(
        &self,
        only: Option<&QueueRef>,
        filter: Filter,
    ) -> Result<Letters<'_>, OperationError> {
        // Without an incident no counts are needed, and so damaged ones are no obstacle.
        let ledgers = if filter.incidents.is_empty() {
            Vec::new()
        } else {
            self.ledgers(only, no_incidents).await?.ledgers
        };
        let counts: Vec<_> = ledgers.iter().map(|ledger| &ledger.counts).collect();
        let selection = Selection::new(filter, &counts)?;

        let mut queues = self.archived_queues(only).await?;
        let home = |id| counts.iter().find(|counts| counts.incidents.contains_key(id));
        let homes: Option<Vec<_>> = selection.incidents().iter().map(home).collect();
        if let Some(homes) = homes.filter(|homes| !homes.is_empty()) {
            queues.retain(|name| homes.iter().any(|counts| counts.queue_arn.name() == name));
        }
        let place = only.map_or("this bucket".to_owned(), |queue| format!("`{}`", queue.name()));
        let queues = queues.into();
        Ok(Letters {
            viewer: self,
            selection,
            place,
            queues,
            search: None,
            losses: Vec::new(),
            edits: SentEdits::default(),
        })
    }

    async fn archived_queues(
        &self,
        only: Option<&QueueRef>,
    ) -> Result<Vec<QueueName>, OperationError> {
        // A queue whose segments are all lost still has a ledger, and that loss must be named.
        let (mut queues, with_ledger) =
            tokio::try_join!(self.store.archived_queues(), self.store.queues())?;
        queues.extend(with_ledger);
        queues.sort();
        queues.dedup();
        queues.retain(|name| only.is_none_or(|only| name == only.name()));
        match only {
            None if queues.is_empty() => self.check_bucket_is_used().await?,
            Some(queue) if queues.is_empty() => self.unswept(queue).await.map(drop)?,
            Some(QueueRef::Arn(given)) => {
                if let Some(archived) = archived_arn(&self.store, given.name()).await? {
                    check_same_queue(&archived, given)?;
                }
            }
            _ => {}
        }
        Ok(queues)
    }

    /// Nothing, if the queue has neither a ledger nor a letter.
    async fn index(&self, queue: &QueueName) -> Result<Option<IndexReader>, OperationError> {
        match self.store.snapshot(queue).await {
            Ok(Some(snapshot)) => {
                let unapplied = self.store.action(queue, snapshot.counts.actions + 1).await?;
                if unapplied.is_none() {
                    return Ok(Some(IndexReader::new(self.store.clone(), snapshot)));
                }
            }
            Err(error) if !error.is_damage() => return Err(error.into()),
            _ => {}
        }
        Box::pin(self.index_in_memory(queue)).await
    }

    /// The index as the next holder of the ledger will leave it: migrated or rebuilt, and up to
    /// date with the journal. Nothing is written to the bucket.
    async fn index_in_memory(
        &self,
        queue: &QueueName,
    ) -> Result<Option<IndexReader>, OperationError> {
        let Some(arn) = archived_arn(&self.store, queue).await? else { return Ok(None) };
        let store = self.store.scratch_copy();
        let mut counts = store.salvage_counts(queue, &self.deadline).await?;
        counts.stored.ignore_lease();
        let is_lost = counts.stored.body().is_none();
        let request = LockRequest { store, arn, counts, holder: Holder::Function, intake: None };
        let mut lock = QueueLock::take(request, &self.deadline).await?;
        if is_lost {
            lock.begin_rebuild(None).await?;
        }
        lock.reindex(&self.deadline).await?;
        lock.ledger.catch_up_with_journal().await?;
        lock.commit().await?;
        Ok(Some(lock.index()))
    }
}

impl Letters<'_> {
    /// After the last letter it fails if an id that the filter names was never met.
    pub async fn next(&mut self) -> Result<Option<ListedLetter>, OperationError> {
        loop {
            if let Some((queue, search)) = &mut self.search {
                if let Some(letter) = search.next(&mut self.selection).await? {
                    return Ok(Some(ListedLetter {
                        sent_edited: self.edits.take(&self.viewer.store, queue, &letter).await?,
                        record: letter.record,
                        status: letter.entry.status,
                        cause: letter.entry.cause,
                    }));
                }
                self.losses.extend_from_slice(search.losses());
                self.search = None;
            }
            let Some(queue) = self.queues.pop_front() else {
                self.selection.require_ids_met(&self.place)?;
                return Ok(None);
            };
            if let Some(index) = self.viewer.index(&queue).await? {
                let (store, now) = (&self.viewer.store, self.viewer.deadline.now());
                let search = Search::everywhere(store, index, &mut self.selection, now).await?;
                self.search = Some((queue, search));
            }
        }
    }

    /// The segments that could not be read whole, so far.
    pub fn losses(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter().chain(self.search.iter().flat_map(|(_, search)| search.losses()))
    }

    /// The stored edits that could not be read, so far.
    pub fn damaged_edits(&self) -> &[StoreError] {
        &self.edits.damaged
    }
}
