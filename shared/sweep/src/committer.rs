//! Storing batches in order, and the proof that one is stored.

use std::collections::BTreeSet;

use dlo_model::{
    LetterKey,
    ledger::{Commit, Counts, LedgerWriter, keys::LedgerObject},
};
use dlo_runtime::Deadline;
use dlo_store::{Lease, SegmentWriter, Store, StoreError};
use tracing::warn;

/// Letters ready to be committed, with the ledger as it will be once they are.
pub struct Batch {
    serial: u64,
    segment: Option<SegmentWriter>,
    /// Nothing, if the ledger has no change that must be stored before the deletes.
    commit: Option<Commit>,
    to_delete: Vec<LetterKey>,
}

/// Proof that S3 holds these letters, or the record that they are erased.
/// Only [`Committer::commit`] makes one, and deleting takes one.
pub struct Committed(Vec<LetterKey>);

impl Committed {
    pub fn into_keys(self) -> Vec<LetterKey> {
        self.0
    }
}

/// A commit uses its batch up, so a failed one cannot be tried again without its letters. Each
/// batch's counts include the one before, so after a failure no later batch is accepted either.
pub struct Committer {
    store: Store,
    pub lease: Lease<Counts>,
    deadline: Deadline,
    sealed: u64,
    committed: u64,
    /// The counts as S3 has them.
    pub saved: Counts,
    /// The ledger's objects that were there when it was opened, and those written since.
    pub objects: BTreeSet<LedgerObject>,
}

impl Committer {
    pub fn new(
        store: Store,
        lease: Lease<Counts>,
        saved: Counts,
        objects: BTreeSet<LedgerObject>,
        deadline: Deadline,
    ) -> Self {
        Self { store, lease, deadline, sealed: 0, committed: 0, saved, objects }
    }

    /// Whether the ledger in memory rests on a batch that S3 has not confirmed.
    pub fn has_uncommitted_changes(&self) -> bool {
        self.committed < self.sealed
    }

    /// Everything that has changed in `writer`, and the segment of the letters that it has gained.
    pub fn seal(
        &mut self,
        writer: &mut LedgerWriter,
        segment: Option<SegmentWriter>,
        to_delete: Vec<LetterKey>,
    ) -> Batch {
        let stem = LedgerObject::stem(self.lease.next_revision(), &self.deadline.run_id());
        let commit = Some(writer.prepare_commit(&stem, self.deadline.now()));
        Batch { segment, commit, ..self.seal_deletes(to_delete) }
    }

    /// For letters that earlier batches hold already.
    pub fn seal_deletes(&mut self, to_delete: Vec<LetterKey>) -> Batch {
        self.sealed += 1;
        Batch { serial: self.sealed, segment: None, commit: None, to_delete }
    }

    pub async fn commit(&mut self, batch: Batch) -> Result<Committed, StoreError> {
        let Batch { serial, segment, commit, to_delete } = batch;
        self.check_is_next(serial)?;
        if let Some(commit) = commit {
            self.upload(segment, &commit).await?;
            // The counts go last: a crash before this line only stores these letters twice.
            self.lease.save(&commit.counts).await?;
            self.saved = commit.counts;
        }
        self.committed = serial;
        Ok(Committed(to_delete))
    }

    /// Commits what is left, gives the lease back, and deletes the objects that are out of date.
    pub async fn finish(
        &mut self,
        writer: &mut LedgerWriter,
        segment: Option<SegmentWriter>,
    ) -> Result<(), StoreError> {
        let batch = self.seal(writer, segment, Vec::new());
        self.check_is_next(batch.serial)?;
        if let Some(commit) = batch.commit {
            self.upload(batch.segment, &commit).await?;
            self.lease.release(&commit.counts).await?;
            self.saved = commit.counts;
        }
        self.committed = batch.serial;
        self.prune(writer).await;
        Ok(())
    }

    fn check_is_next(&self, serial: u64) -> Result<(), StoreError> {
        if serial == self.committed + 1 { Ok(()) } else { Err(StoreError::EarlierCommitFailed) }
    }

    async fn upload(
        &mut self,
        segment: Option<SegmentWriter>,
        commit: &Commit,
    ) -> Result<(), StoreError> {
        let put_segment = async {
            match segment {
                Some(segment) => {
                    self.store.put_segment(commit.counts.queue_arn.name(), segment).await
                }
                None => Ok(()),
            }
        };
        let (segment, objects) = tokio::join!(put_segment, self.store.put_ledger_objects(commit));
        segment?;
        self.objects.extend(objects?);
        Ok(())
    }

    /// Deletes the objects that `writer` does not need. All its changes must be committed.
    pub async fn prune(&mut self, writer: &LedgerWriter) {
        let counts = &writer.counts;
        let mut needed = counts.objects(writer.pages());
        needed.extend(counts.reindex_sources());
        let (queue, unused) = (counts.queue_arn.name(), self.objects.difference(&needed));
        match self.store.delete_ledger_objects(queue, unused).await {
            Ok(()) => self.objects.retain(|object| needed.contains(object)),
            Err(error) => warn!(%queue, %error, "left unused objects in the ledger"),
        }
    }
}
