//! Every queue at a glance, from the ledgers alone.

use dlo_model::{
    QueueName, QueueRef,
    ledger::{FormatMarker, keys::Scope},
};
use dlo_store::open_incidents;

use crate::{JobSummary, Listing, OperationError, Viewer};

pub struct Overview {
    pub listing: Listing,
    /// Queues that the stack watches, and in which no sweep has found a letter yet.
    pub without_letters: Vec<QueueName>,
    /// Those that are running or paused, newest first.
    pub jobs: Vec<JobSummary>,
}

impl Viewer {
    pub async fn overview(&self, only: Option<&QueueRef>) -> Result<Overview, OperationError> {
        let (listing, marker) = tokio::join!(
            self.ledgers(only, open_incidents),
            self.store.read::<FormatMarker>(Scope::Stack)
        );
        let listing = listing?;

        let mut watched = marker?.into_body().unwrap_or_default().watched;
        watched.retain(|name| only.is_none_or(|only| only.name() == name));
        for ledger in &listing.ledgers {
            watched.remove(ledger.counts.queue_arn.name());
        }
        // Of a ledger that cannot be read, it is not known that it has no letter.
        let without_letters =
            if listing.unreadable.is_empty() { Vec::from_iter(watched) } else { Vec::new() };

        let jobs = self.unfinished_jobs(&listing.ledgers).await?;
        Ok(Overview { listing, without_letters, jobs })
    }
}
