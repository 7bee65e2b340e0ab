//! What the source queue can add to a new ticket. None of it is needed.

use std::time::Duration;

use dlo_model::{
    IncidentId, QueueRef,
    ledger::{Ledger, SourceSettings},
};
use dlo_runtime::Deadline;

use crate::TicketHandler;

const LONGEST_WAIT: Duration = Duration::from_secs(4);

impl TicketHandler {
    /// Nothing, if the queue is not known, is closed to us or does not answer in time.
    pub(crate) async fn source_settings(
        &self,
        ledger: &Ledger,
        id: IncidentId,
        deadline: &Deadline,
    ) -> Option<SourceSettings> {
        let queue = QueueRef::Arn(ledger.details.descriptions.get(&id)?.source_queue_arn.clone()?);
        let asking = deadline.at_most(LONGEST_WAIT.min(deadline.remaining() / 4));
        let Ok(Ok((_, facts))) = asking.limit(self.queues.open(&queue)).await else { return None };
        Some(facts.into())
    }
}
