//! Which queues the bucket has, and reading each one's index without changing anything.

use dlo_model::{
    QueueName, QueueRef,
    ledger::{
        Counts, FormatMarker, Holder, Ledger, LedgerDocument,
        keys::{self, Scope},
    },
};
use dlo_runtime::aws::Fault;
use dlo_store::{IndexReader, StoreError};
use dlo_sweep::{LockRequest, QueueLock};

use crate::{
    OperationError, Viewer,
    lookup::{archived_arn, check_same_queue},
};

impl Viewer {
    /// The queue that is named. Without one, those that the bucket has and those that the stack
    /// watches, which may have letters that no sweep has seen yet.
    pub(crate) async fn queues_to_search(
        &self,
        only: Option<&QueueRef>,
    ) -> Result<Vec<QueueRef>, OperationError> {
        let mut names = self.archived_queues(only).await?;
        if let Some(only) = only {
            return Ok(vec![only.clone()]);
        }
        let marker = self.store.read::<FormatMarker>(Scope::Stack).await?;
        for name in marker.into_body().unwrap_or_default().watched {
            if !names.contains(&name) && !self.is_missing(&name).await {
                names.push(name);
            }
        }
        names.sort();
        Ok(names.into_iter().map(QueueRef::Name).collect())
    }

    async fn is_missing(&self, queue: &QueueName) -> bool {
        let opened = self.queues.open(&QueueRef::Name(queue.clone())).await;
        opened.is_err_and(|error| error.fault() == Fault::Missing)
    }

    pub(crate) async fn archived_queues(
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
    pub(crate) async fn index(
        &self,
        queue: &QueueName,
    ) -> Result<Option<IndexReader>, OperationError> {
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

    pub(crate) async fn index_of(&self, ledger: &Ledger) -> Result<IndexReader, OperationError> {
        let queue = ledger.counts.queue_arn.name();
        let gone = || StoreError::missing(&keys::document(queue.into(), Counts::NAME));
        Ok(self.index(queue).await?.ok_or_else(gone)?)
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
