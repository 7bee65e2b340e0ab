//! The weekly review, which covers every queue of the stack.

use dlo_channels::chat::Message;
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

use super::Announcer;
use crate::error::Error;

/// Each holds a few pages of its index in memory.
const QUEUES_AT_ONCE: usize = 8;

impl Announcer<'_> {
    /// Posts the digest unless another queue's turn has this week. Returns when it went out.
    pub(super) async fn digest(&mut self, deadline: &Deadline) -> Result<Timestamp, Error> {
        let store = self.context.store;
        let (lease, mut digest) = store.wait_for_lease::<Digest>(Scope::Stack, deadline).await?;
        let outcome = async {
            if let Some(at) =
                digest.posted_at.filter(|at| deadline.now() < at.plus(DIGEST_INTERVAL))
            {
                return Ok(at);
            }
            let (ledgers, errors) = store.ledgers(store.queues().await?, open_incidents).await;
            for error in errors {
                warn!(%error, "a queue is missing from the digest");
            }
            // An index that is too large must not keep the digest from going out.
            let reports = self.reports(&ledgers, &deadline.at_most(deadline.remaining() / 2)).await;
            let document = self.context.renderer().digest(&ledgers, &reports);
            self.post(self.routes.of_stack(), Message::new(&document), deadline).await?;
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
        let Some(snapshot) = self.context.store.snapshot(ledger.counts.queue_arn.name()).await?
        else {
            return Ok(None);
        };
        let mut index = IndexReader::new(self.context.store.clone(), snapshot);
        index.report(ledger, Period::week_before(now), now).await.map(Some)
    }
}
