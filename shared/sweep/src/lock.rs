//! Holding a queue: its ledger's lease, and the letters that have been received from it.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use dlo_model::{
    DAY, LetterKey, Mode, QueueArn,
    ledger::{
        Action, ActionKind, Counts, Details, Holder, IndexEntry, JobId, Snapshot,
        keys::LedgerObject,
    },
};
use dlo_runtime::Deadline;
use dlo_store::{IndexReader, Store, StoreError, StoredCounts};
use tracing::warn;

use crate::{Intake, LockError, OpenLedger, committer::Committer};

/// Short, because a holder that is killed keeps everyone out until it ends.
const LEASE: Duration = Duration::from_secs(30);
/// Changed pages are stored, and their memory freed, once there are this many.
const CHANGED_PAGES_MAX: usize = 4;

pub struct LockRequest {
    pub store: Store,
    pub arn: QueueArn,
    /// As just read. The lock is refused if another run has written them since.
    pub counts: StoredCounts,
    pub holder: Holder,
    /// Nothing, for work on the ledger alone.
    pub intake: Option<Intake>,
}

pub struct QueueLock {
    pub ledger: OpenLedger,
    pub(crate) committer: Committer,
    pub(crate) intake: Option<Intake>,
    pub(crate) deadline: Deadline,
}

/// What came of [holding](QueueLock::hold) a queue.
pub struct Turn<T> {
    pub outcome: T,
    /// As S3 has them.
    pub counts: Counts,
    /// If this failed, the lease ends by itself.
    pub released: Result<(), StoreError>,
}

impl QueueLock {
    /// Takes the lease. A ledger of version 1 begins its migration here, and one that has been
    /// rolled back or has lost an object begins a rebuild. [`Self::reindex`] carries either on.
    pub async fn take(request: LockRequest, deadline: &Deadline) -> Result<Self, LockError> {
        let LockRequest { store, arn, counts: StoredCounts { stored, v1_details }, holder, intake } =
            request;
        if let Some(counts) = stored.body().filter(|counts| counts.queue_arn != arn) {
            return Err(LockError::BucketServesAnother(counts.queue_arn.clone()));
        }
        let lease = store.offer_lease(&stored, holder, LEASE, deadline)?;
        let objects = store.ledger_objects(arn.name()).await?;
        // A commit that failed leaves objects one revision ahead of the counts, and never more.
        let newest = objects.iter().filter_map(LedgerObject::revision).max().unwrap_or(0);
        let is_rolled_back = newest > lease.next_revision();
        let mut counts = stored.into_body().unwrap_or_else(|| Counts::new(arn, DAY * 14));
        if let Some(intake) = &intake {
            counts.retention = intake.facts.retention;
        }

        let opened = if is_rolled_back {
            lease.skip_past(newest);
            None
        } else {
            open(&store, &counts, v1_details, &objects, intake.as_ref(), deadline).await?
        };
        let ledger = if let Some(ledger) = opened {
            ledger
        } else {
            warn!(queue = %counts.queue_arn.name(), "the counts do not match the index, and will be rebuilt");
            OpenLedger::for_rebuild(&store, &counts, None, &objects).await?
        };
        let committer = Committer::new(store, lease, counts, objects, *deadline);
        let mut lock = Self { ledger, committer, intake, deadline: *deadline };
        lock.commit().await?;
        Ok(lock)
    }

    /// Does `work` while the lease is renewed and the held letters stay hidden. Then it makes them
    /// visible, commits what is left and gives the lease back.
    pub async fn hold<T>(mut self, work: impl AsyncFnOnce(&mut Self) -> T) -> Turn<T> {
        let heartbeat = self.heartbeat();
        let turn = async {
            let outcome = work(&mut self).await;
            self.release_letters(&self.deadline).await;
            let released = self.release_lease().await;
            let counts = if released.is_ok() && !self.committer.has_uncommitted_changes() {
                self.ledger.writer.counts
            } else {
                self.committer.saved
            };
            Turn { outcome, counts, released }
        };
        tokio::select! {
            biased;
            turn = turn => turn,
            never = heartbeat => match never {},
        }
    }

    fn heartbeat(&self) -> impl Future<Output = Infallible> + use<> {
        let lease = self.committer.lease.clone();
        let held = self.intake.as_ref().map(|intake| intake.held.clone());
        async move {
            match held {
                Some(held) => tokio::join!(lease.keep_renewed(), held.keep_hidden()).0,
                None => lease.keep_renewed().await,
            }
        }
    }

    pub fn counts(&self) -> &Counts {
        &self.ledger.writer.counts
    }

    /// Whatever is committed from now on has this revision or a later one.
    pub fn next_revision(&self) -> u64 {
        self.committer.lease.next_revision()
    }

    /// The index as of the last commit.
    pub fn index(&self) -> IndexReader {
        let snapshot =
            Snapshot { counts: self.counts().clone(), pages: self.ledger.writer.pages().clone() };
        IndexReader::new(self.ledger.store.clone(), snapshot)
    }

    /// False for a lock on the ledger alone.
    pub fn has_queue(&self) -> bool {
        self.intake.is_some()
    }

    pub fn holds(&self, key: LetterKey) -> bool {
        self.intake.as_ref().is_some_and(|intake| intake.held.contains(key))
    }

    /// In ascending order.
    pub fn held(&self) -> Vec<LetterKey> {
        self.intake.as_ref().map(|intake| intake.held.keys()).unwrap_or_default()
    }

    /// Those of them that have been erased.
    pub fn held_erased(&self) -> Vec<LetterKey> {
        let mut held = self.held();
        held.retain(|key| self.ledger.writer.entry(*key).is_some_and(IndexEntry::is_erased));
        held
    }

    /// Fails unless the lease is sure to last for some seconds more. It comes before each send,
    /// which S3 cannot fence.
    pub async fn confirm(&self) -> Result<(), StoreError> {
        self.committer.lease.confirm().await
    }

    /// Stores the letters that have been received, and every change to the ledger.
    pub async fn commit(&mut self) -> Result<(), StoreError> {
        let segment = self.intake.as_mut().and_then(|intake| intake.archiving.take().0);
        let batch = self.committer.seal(&mut self.ledger.writer, segment, Vec::new());
        self.committer.commit(batch).await?;
        self.ledger.writer.unload_pages(self.deadline.now());
        Ok(())
    }

    /// For work that goes through many pages, so that its memory stays bounded.
    pub(crate) async fn commit_if_large(&mut self) -> Result<(), StoreError> {
        if self.ledger.writer.changed_pages() >= CHANGED_PAGES_MAX {
            return self.commit().await;
        }
        self.ledger.writer.unload_pages(self.deadline.now());
        Ok(())
    }

    /// Writes what a person did into the journal, from where no crash can lose it. The next commit
    /// brings the counts into line.
    pub async fn record(
        &mut self,
        by: &str,
        job: Option<JobId>,
        kind: ActionKind,
    ) -> Result<(), StoreError> {
        let action =
            Action { v: Action::VERSION, by: by.to_owned(), at: self.deadline.now(), job, kind };
        self.ledger.record(&action).await
    }

    /// Commits, and then deletes those of `keys` that are held and that a person has handled.
    pub async fn commit_and_delete_handled(&mut self, keys: &[LetterKey]) -> Result<(), LockError> {
        let is_handled = |key: &LetterKey| {
            self.holds(*key)
                && self.ledger.writer.entry(*key).is_some_and(|it| it.status.is_handled())
        };
        let to_delete: Vec<_> = keys.iter().copied().filter(is_handled).collect();
        self.commit().await?;
        let Some(intake) = self.intake.as_ref().filter(|it| it.archiving.is_flushed()) else {
            return Ok(());
        };
        let batch = self.committer.seal_deletes(to_delete);
        let deletion = intake.held.delete(self.committer.commit(batch).await?).await;
        for key in deletion.deleted {
            self.ledger.writer.confirm_deleted(key);
        }
        deletion.error.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Replaces the ledger with an empty one, which [`Self::reindex`] then fills.
    pub async fn begin_rebuild(&mut self, mode: Option<Mode>) -> Result<(), StoreError> {
        let (store, objects) = (&self.ledger.store, &self.committer.objects);
        self.ledger = OpenLedger::for_rebuild(store, self.counts(), mode, objects).await?;
        self.commit().await
    }

    pub(crate) async fn release_letters(&self, within: &Deadline) {
        let Some(intake) = &self.intake else { return };
        let error = match within.limit(intake.held.release()).await {
            Ok(Ok(())) => return,
            Ok(Err(error)) => error.to_string(),
            Err(out_of_time) => out_of_time.to_string(),
        };
        warn!(queue = %self.ledger.queue(), error, "some letters stay hidden for up to two minutes");
    }

    async fn release_lease(&mut self) -> Result<(), StoreError> {
        let writer = &mut self.ledger.writer;
        if self.committer.has_uncommitted_changes() {
            // Only what says nothing of any letter may still be written.
            let saved = &mut self.committer.saved;
            saved.profile.clone_from(&writer.counts.profile);
            saved.last_sweep.clone_from(&writer.counts.last_sweep);
            saved.needs_sweep = true;
            return self.committer.lease.release(saved).await;
        }
        if writer.counts.reindex.is_none() {
            writer.finish_incidents(self.deadline.now());
        }
        let segment = self.intake.as_mut().and_then(|intake| intake.archiving.take().0);
        self.committer.finish(writer, segment).await
    }
}

/// The ledger with the pages that `intake` will need, or nothing if a part of it is lost.
async fn open(
    store: &Store,
    counts: &Counts,
    v1_details: Option<Details>,
    objects: &BTreeSet<LedgerObject>,
    intake: Option<&Intake>,
    deadline: &Deadline,
) -> Result<Option<OpenLedger>, StoreError> {
    let opened = async {
        let mut ledger = match v1_details {
            Some(details) => OpenLedger::for_migration(store, counts.clone(), details).await?,
            None => OpenLedger::read(store, counts.clone(), objects).await?,
        };
        if intake.is_some() {
            ledger.load_pages(ledger.writer.pages_for_receiving(deadline.now())).await?;
        }
        Ok::<_, StoreError>(ledger)
    };
    match opened.await {
        Err(error) if error.is_damage() => Ok(None),
        opened => opened.map(Some),
    }
}
