//! Reading a whole ledger, with no lease.

use dlo_model::{
    IncidentId, QueueName,
    ledger::{Counts, Details, Ledger, LedgerDocument, Snapshot, keys},
};
use futures::{StreamExt, stream};

use crate::{Store, StoreError, StoredCounts};

/// A ledger takes three round trips, and up to three connections at once.
const LEDGERS_READ_AT_ONCE: usize = 32;
/// A writer deletes what its counts no longer name, perhaps just after a reader has read the old
/// counts. So a reader that misses an object starts again, and only then calls it damage.
pub(crate) const READ_ATTEMPTS: usize = 3;

pub fn no_incidents(_: &Ledger) -> Vec<IncidentId> {
    Vec::new()
}

pub fn open_incidents(ledger: &Ledger) -> Vec<IncidentId> {
    let open = ledger.counts.incidents.iter().filter(|(_, incident)| incident.open() > 0);
    open.map(|(id, _)| *id).collect()
}

pub fn all_incidents(ledger: &Ledger) -> Vec<IncidentId> {
    ledger.counts.incidents.keys().copied().collect()
}

impl Store {
    /// The ledger, unless the queue has never been swept. It has the evidence of the incidents
    /// that `evidence_for` chooses, which their titles and tickets need.
    pub async fn ledger(
        &self,
        queue: &QueueName,
        evidence_for: impl Fn(&Ledger) -> Vec<IncidentId>,
    ) -> Result<Option<Ledger>, StoreError> {
        for _ in 1..READ_ATTEMPTS {
            match self.try_ledger(queue, &evidence_for).await {
                Err(error) if error.is_damage() => {}
                read => return read,
            }
        }
        self.try_ledger(queue, &evidence_for).await
    }

    async fn try_ledger(
        &self,
        queue: &QueueName,
        evidence_for: impl Fn(&Ledger) -> Vec<IncidentId>,
    ) -> Result<Option<Ledger>, StoreError> {
        let StoredCounts { stored, v1_details } = self.counts(queue).await?;
        let Some(counts) = stored.into_body() else {
            // Counts are written before anything else, so with other objects they have been deleted.
            if self.ledger_objects(queue).await?.is_empty() {
                return Ok(None);
            }
            return Err(StoreError::missing(&keys::document(queue.into(), Counts::NAME)));
        };
        let (titles, mut ledger) =
            tokio::try_join!(self.titles(&counts), self.ledger_without_text(counts.clone()))?;
        ledger.details = v1_details.unwrap_or_else(|| ledger.counts.complete_with(titles));
        let bundles = ledger.bundles_for_wording(evidence_for(&ledger));
        self.load_evidence(&ledger.counts, &mut ledger.details, bundles).await?;
        Ok(Some(ledger))
    }

    /// Enough to say what is due, for a caller that has the counts already.
    pub async fn ledger_without_text(&self, counts: Counts) -> Result<Ledger, StoreError> {
        let queue = counts.queue_arn.name();
        let (tickets, chat) = tokio::try_join!(self.read(queue), self.read(queue))?;
        Ok(Ledger {
            counts,
            details: Details::default(),
            tickets: tickets.into_body().unwrap_or_default(),
            chat: chat.into_body().unwrap_or_default(),
        })
    }

    /// The ledgers of `queues`, and why any of them could not be read.
    pub async fn ledgers(
        &self,
        queues: Vec<QueueName>,
        evidence_for: impl Fn(&Ledger) -> Vec<IncidentId> + Copy,
    ) -> (Vec<Ledger>, Vec<StoreError>) {
        let mut reads = stream::iter(queues)
            .map(|queue| async move { self.ledger(&queue, evidence_for).await })
            .buffered(LEDGERS_READ_AT_ONCE);
        let (mut ledgers, mut errors) = (Vec::new(), Vec::new());
        while let Some(read) = reads.next().await {
            match read {
                Ok(ledger) => ledgers.extend(ledger),
                Err(error) => errors.push(error),
            }
        }
        (ledgers, errors)
    }

    /// The index as it stands, if the queue has a whole one.
    pub async fn snapshot(&self, queue: &QueueName) -> Result<Option<Snapshot>, StoreError> {
        let read = async || {
            let counts = self.counts(queue).await?.stored.into_body();
            let Some(counts) = counts.filter(|it| it.reindex.is_none()) else { return Ok(None) };
            let pages = counts.pages(self.catalog(&counts).await?);
            Ok::<_, StoreError>(Some(Snapshot { counts, pages }))
        };
        for _ in 1..READ_ATTEMPTS {
            match read().await {
                Err(error) if error.is_damage() => {}
                read => return read,
            }
        }
        read().await
    }
}
