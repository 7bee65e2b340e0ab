//! The weekly review, which covers every queue of the stack.

use dlo_model::{
    Moment,
    ledger::{
        Digest, Ledger,
        keys::Scope,
        plan::chat::DIGEST_INTERVAL,
        report::{Period, QueueReport},
    },
};
use dlo_runtime::Deadline;
use dlo_store::{IndexReader, StoreError, open_incidents};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use tracing::warn;

use crate::{ChatHandler, error::Error, services::Routes};

/// Each holds a few pages of its index in memory.
const QUEUES_AT_ONCE: usize = 8;

impl ChatHandler {
    /// Posts the digest unless another queue's turn has this week. Returns when it went out.
    pub(crate) async fn digest(
        &self,
        routes: &Routes,
        deadline: &Deadline,
        posted: &mut u64,
    ) -> Result<Timestamp, Error> {
        let (lease, mut digest) =
            self.store.wait_for_lease::<Digest>(Scope::Stack, deadline).await?;
        let outcome = async {
            if let Some(at) =
                digest.posted_at.filter(|at| deadline.now() < at.plus(DIGEST_INTERVAL))
            {
                return Ok(at);
            }
            let (ledgers, errors) =
                self.store.ledgers(self.store.queues().await?, open_incidents).await;
            for error in errors {
                warn!(%error, "a queue is missing from the digest");
            }
            // An index that is too large must not keep the digest from going out.
            let reports = self.reports(&ledgers, &deadline.at_most(deadline.remaining() / 2)).await;
            let document = self.renderer(deadline).digest(&ledgers, &reports);
            routes.default.post(&document, None, deadline).await?;
            *posted += 1;
            Ok(deadline.now())
        };
        let outcome: Result<_, Error> = outcome.await;
        digest.posted_at = outcome.as_ref().ok().copied().or(digest.posted_at);
        lease.release(&digest).await?;
        outcome
    }

    async fn reports(&self, ledgers: &[Ledger], deadline: &Deadline) -> Vec<QueueReport> {
        let now = deadline.now();
        let reads: Vec<_> = ledgers.iter().map(|it| deadline.limit(self.report(it, now))).collect();
        let mut reads = stream::iter(reads).buffer_unordered(QUEUES_AT_ONCE);
        let mut reports = Vec::new();
        while let Some(read) = reads.next().await {
            match read.unwrap_or_else(|late| Err(late.into())) {
                Ok(report) => reports.extend(report),
                Err(error) => warn!(%error, "a queue is missing from the digest's figures"),
            }
        }
        reports
    }

    /// Nothing, while the index is being written.
    async fn report(
        &self,
        ledger: &Ledger,
        now: Timestamp,
    ) -> Result<Option<QueueReport>, StoreError> {
        let Some(snapshot) = self.store.snapshot(ledger.counts.queue_arn.name()).await? else {
            return Ok(None);
        };
        let mut index = IndexReader::new(self.store.clone(), snapshot);
        index.report(ledger, Period::week_before(now), now).await.map(Some)
    }
}
