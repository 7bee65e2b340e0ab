//! What every step of an erasure in one queue works with.

use std::time::Duration;

use dlo_model::{
    QueueArn, QueueName,
    ledger::{Redaction, keys},
};
use dlo_redrive::{Purpose, QueueLocker, RedriveError, Update};
use dlo_store::{History, IndexReader, Inspect, Scanned, StoreError, Version};
use dlo_sweep::QueueLock;
use futures::TryStreamExt;

use super::criteria::Criteria;

/// A queue is held until all of it has been seen, since a letter that is missed stays.
pub const LONGEST_READING: Duration = Duration::from_mins(10);

pub struct Work<'a> {
    pub locker: &'a QueueLocker,
    pub history: &'a History,
    pub criteria: &'a Criteria,
    pub queue: &'a QueueArn,
}

impl Work<'_> {
    pub fn name(&self) -> &QueueName {
        self.queue.name()
    }

    /// It has no letter yet. Text is taken out wherever it is only if nothing else narrows the choice.
    pub fn redaction(&self) -> Redaction {
        Redaction::of_text(self.criteria.selection.only_text().cloned())
    }

    /// The index, with every entry of the journal applied.
    pub async fn index(&self) -> Result<IndexReader, RedriveError> {
        let work = async |lock: &mut QueueLock| {
            lock.commit().await?;
            Ok(lock.index())
        };
        self.locker.hold(self.queue, Purpose::Ledger, work).await
    }

    /// Scans every version of the queue's segments and edits, by key and then newest first.
    pub async fn scan<T: Send + 'static>(
        &self,
        inspect: impl Inspect<T>,
        mut visit: impl FnMut(&Version, Scanned<T>),
    ) -> Result<(), RedriveError> {
        let versions = self.versions_with_letters().await?;
        self.locker.notify(Update::Searching(self.name().clone(), versions.len() as u64));
        let scan = async {
            let mut scans = std::pin::pin!(self.history.scan(&versions, inspect));
            for (done, version) in (1..).zip(&versions) {
                let Some(scanned) = scans.try_next().await? else { break };
                visit(version, scanned);
                self.locker.notify(Update::Handled(done));
                self.check_not_stopped()?;
            }
            Ok(())
        };
        let scanned = scan.await;
        self.locker.notify(Update::Paused);
        scanned
    }

    pub fn check_not_stopped(&self) -> Result<(), RedriveError> {
        if self.locker.progress.is_stopped() { Err(RedriveError::Interrupted) } else { Ok(()) }
    }

    async fn versions_with_letters(&self) -> Result<Vec<Version>, StoreError> {
        let mut segments = self.history.list(&keys::letters(self.name())).await?;
        segments.retain(|version| keys::is_segment(&version.key));
        let of_jobs = self.history.list(&keys::jobs(self.name())).await?;
        segments.extend(of_jobs.into_iter().filter(|version| keys::is_edits(&version.key)));
        Ok(segments)
    }
}
