//! Reading ledgers.

use dlo_model::{
    IncidentId, QueueArn, QueueFacts, QueueName, QueueRef, human,
    ledger::{Alerts, FormatMarker, Ledger, keys::Scope},
};
use dlo_queue::Queues;
use dlo_redrive::{Filter, find_incident};
use dlo_runtime::Deadline;
use dlo_store::{Store, StoreError, no_incidents};
use dlo_sweep::Policy;

use crate::{
    OperationError,
    lookup::{check_same_queue, id_of_ticket, open_queue},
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

impl Listing {
    /// Why there may be letters that the list does not show.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps: Vec<_> = self.unreadable.iter().map(ToString::to_string).collect();
        if let Some(facts) = self.unswept.as_ref().filter(|facts| facts.depth.total() > 0) {
            let (letters, queue) = (human::count(facts.depth.total(), "letter"), facts.arn.name());
            gaps.push(format!(
            "{letters} in {queue} not archived: it has never been swept into this bucket; check that the stack watches it, or run `dlo sweep {queue}`"
        ));
        }
        for counts in self.ledgers.iter().map(|ledger| &ledger.counts) {
            let queue = counts.queue_arn.name();
            if let Some(shortfall) = counts.shortfall().filter(|it| it.not_archived > 0) {
                let letters = human::count(shortfall.not_archived, "letter");
                gaps.push(format!(
                    "{letters} in {queue} not archived: {}",
                    shortfall.reason.explain()
                ));
            }
            if counts.is_being_rebuilt() {
                gaps.push(format!(
                    "the counts of {queue} are being rebuilt, and are not whole yet"
                ));
            }
        }
        gaps
    }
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

    /// The incident whose id starts with `given` or whose ticket it names, in a ledger that has
    /// its evidence.
    pub async fn incident(
        &self,
        given: &str,
        only: Option<&QueueRef>,
    ) -> Result<(Ledger, IncidentId), OperationError> {
        let mut listing = self.ledgers(only, no_incidents).await?;
        let given = id_of_ticket(given, &listing.ledgers)?.unwrap_or_else(|| given.to_owned());
        let found = find_incident(&given, listing.ledgers.iter().map(|ledger| &ledger.counts));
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

    /// The one queue that these incidents are in. Nothing, if there are none.
    pub async fn queue_of(&self, incidents: &[String]) -> Result<Option<QueueArn>, OperationError> {
        let listing = self.ledgers(None, no_incidents).await?;
        let mut queue: Option<&QueueArn> = None;
        for given in incidents {
            let (counts, _) = find_incident(given, listing.ledgers.iter().map(|it| &it.counts))?;
            let (first, this) = (*queue.get_or_insert(&counts.queue_arn), &counts.queue_arn);
            if first != this {
                return Err(OperationError::SeveralQueues(
                    first.name().clone(),
                    this.name().clone(),
                ));
            }
        }
        Ok(queue.cloned())
    }

    /// What the pager has been sent about a queue.
    pub async fn alerts(&self, queue: &QueueName) -> Result<Alerts, OperationError> {
        Ok(self.store.read(queue).await?.into_body().unwrap_or_default())
    }

    /// Those that it takes to look up the filter's incidents. Without any it takes none, and so
    /// damaged counts are no obstacle.
    pub(crate) async fn ledgers_for(
        &self,
        filter: &Filter,
        only: Option<&QueueRef>,
    ) -> Result<Vec<Ledger>, OperationError> {
        if filter.incidents.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.ledgers(only, no_incidents).await?.ledgers)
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
