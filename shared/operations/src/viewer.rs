//! Reading ledgers.

use dlo_model::{
    IncidentId, QueueFacts, QueueRef,
    ledger::{FormatMarker, Ledger, keys::Scope},
};
use dlo_queue::Queues;
use dlo_redrive::find_incident;
use dlo_runtime::Deadline;
use dlo_store::{Store, StoreError, no_incidents};
use dlo_sweep::Policy;

use crate::{
    OperationError,
    lookup::{check_same_queue, open_queue},
};

#[derive(Clone)]
pub struct Viewer {
    pub queues: Queues,
    pub store: Store,
    pub policy: Policy,
    pub deadline: Deadline,
}

#[derive(Default)]
pub struct Listing {
    pub ledgers: Vec<Ledger>,
    /// Why some queues' ledgers are not among them.
    pub unreadable: Vec<StoreError>,
    /// The queue that was asked for, if it has never been swept.
    pub unswept: Option<QueueFacts>,
}

impl Viewer {
    /// One queue's ledger or every queue's, with the evidence that `evidence_for` chooses.
    pub async fn ledgers(
        &self,
        only: Option<&QueueRef>,
        evidence_for: impl Fn(&Ledger) -> Vec<IncidentId> + Copy,
    ) -> Result<Listing, OperationError> {
        let Some(queue) = only else { return self.all_ledgers(evidence_for).await };
        let Some(ledger) = self.store.ledger(queue.name(), evidence_for).await? else {
            return Ok(Listing { unswept: Some(self.unswept(queue).await?), ..Listing::default() });
        };
        if let QueueRef::Arn(given) = queue {
            check_same_queue(&ledger.counts.queue_arn, given)?;
        }
        Ok(Listing { ledgers: vec![ledger], ..Listing::default() })
    }

    /// The incident whose id starts with `given`, in a ledger that has its evidence.
    pub async fn incident(
        &self,
        given: &str,
        only: Option<&QueueRef>,
    ) -> Result<(Ledger, IncidentId), OperationError> {
        let mut listing = self.ledgers(only, no_incidents).await?;
        let found = find_incident(given, listing.ledgers.iter().map(|ledger| &ledger.counts));
        let (counts, id) = match (found, listing.unreadable.pop()) {
            (Ok(found), _) => found,
            // It may be in the ledger that could not be read.
            (Err(_), Some(unreadable)) => return Err(unreadable.into()),
            (Err(error), None) => return Err(error.into()),
        };
        let ledger = self.store.ledger(counts.queue_arn.name(), |_| vec![id]).await?;
        let ledger = ledger.ok_or_else(|| self.unused_bucket())?;
        find_incident(&id.to_string(), [&ledger.counts])?;
        Ok((ledger, id))
    }

    async fn all_ledgers(
        &self,
        evidence_for: impl Fn(&Ledger) -> Vec<IncidentId> + Copy,
    ) -> Result<Listing, OperationError> {
        let queues = self.store.queues().await?;
        if queues.is_empty() {
            self.check_bucket_is_used().await?;
        }
        let (ledgers, mut unreadable) = self.store.ledgers(queues, evidence_for).await;
        match unreadable.pop_if(|_| ledgers.is_empty()) {
            Some(error) => Err(error.into()),
            None => Ok(Listing { ledgers, unreadable, unswept: None }),
        }
    }

    /// For a queue that the bucket has nothing of. Fails if that is because of a mistake.
    pub(crate) async fn unswept(&self, queue: &QueueRef) -> Result<QueueFacts, OperationError> {
        let (_, facts) = open_queue(&self.queues, queue).await?;
        self.policy.check_sweepable(&facts)?;
        self.check_bucket_is_used().await?;
        Ok(facts)
    }

    /// "Nothing is open" must not be said of some other bucket.
    pub(crate) async fn check_bucket_is_used(&self) -> Result<(), OperationError> {
        let marker = self.store.read::<FormatMarker>(Scope::Stack).await?;
        if marker.body().is_none() && self.store.queues().await?.is_empty() {
            return Err(self.unused_bucket());
        }
        Ok(())
    }

    fn unused_bucket(&self) -> OperationError {
        OperationError::UnusedBucket(self.store.bucket().to_owned())
    }
}
