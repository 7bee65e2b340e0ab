//! Taking a queue's lease on its tickets, and going through the steps that are due.

use std::time::Duration;

use dlo_model::{
    IncidentId, Moment, QueueName,
    document::Document,
    ledger::plan::{self, ticket::Step},
    ledger::{Failure, Ledger, Ticket, TicketState, Tickets},
};
use dlo_outbound::{Recovery, SendError};
use dlo_runtime::Deadline;
use dlo_store::{Lease, StoreError, no_incidents};
use dlo_trackers::Tracker;

use crate::{Done, Error, TicketHandler};

/// Kept back from the tracker, for recording what it did.
const RECORDING_TIME: Duration = Duration::from_secs(3);

impl TicketHandler {
    pub(crate) async fn reconcile(
        &self,
        tracker: &dyn Tracker,
        queue: &QueueName,
        deadline: &Deadline,
        done: &mut Vec<Done>,
    ) -> Result<(), Error> {
        let work = async {
            let stale = self.store.ledger(queue, no_incidents).await?;
            if stale.is_none_or(|ledger| plan::ticket::due(&ledger, deadline.now()).is_empty()) {
                return Ok(());
            }
            let (lease, tickets) = self.store.wait_for_lease(queue, deadline).await?;
            // Read again under the lease, so that no ticket is ever taken back to older counts.
            let now = deadline.now();
            let mentioned = |ledger: &Ledger| plan::ticket::incidents_due(ledger, now);
            let ledger = match self.store.ledger(queue, mentioned).await {
                Ok(Some(ledger)) => Ledger { tickets, ..ledger },
                unread => {
                    lease.release(&tickets).await?;
                    return Ok(unread.map(drop)?);
                }
            };
            let steps = plan::ticket::due(&ledger, now);
            let calls = deadline.leaving(RECORDING_TIME.min(deadline.remaining() / 5));
            TicketReconciler { handler: self, tracker, lease, ledger, calls, done }
                .work(steps)
                .await
        };
        deadline.limit(work).await.map_err(StoreError::from)?
    }
}

/// One queue's tickets, under their lease.
pub(super) struct TicketReconciler<'a> {
    pub handler: &'a TicketHandler,
    pub tracker: &'a dyn Tracker,
    pub lease: Lease<Tickets>,
    pub ledger: Ledger,
    pub calls: Deadline,
    pub done: &'a mut Vec<Done>,
}

impl TicketReconciler<'_> {
    async fn work(mut self, steps: Vec<Step>) -> Result<(), Error> {
        if !steps.is_empty() {
            self.ledger.tickets.failure = None;
        }
        let mut outcome = Ok(());
        for step in &steps {
            let result = match *step {
                Step::Open(id) => self.open(id).await,
                Step::Check(id) => self.check(id).await,
                // Incidents that wait because the tracker refuses them are no storm.
                Step::List if self.ledger.tickets.failure.is_some() => Ok(()),
                Step::List => self.list().await,
            };
            let may_go_on = result.as_ref().err().is_none_or(|error| self.note(error));
            outcome = outcome.and(result);
            if !may_go_on {
                break;
            }
        }
        plan::ticket::forget(&mut self.ledger, self.calls.now());
        let released = self.lease.release(&self.ledger.tickets).await;
        outcome.and(released.map_err(Error::from))
    }

    /// Returns whether the other tickets are worth trying.
    fn note(&mut self, error: &Error) -> bool {
        match error {
            Error::Store(_) => false,
            Error::Unsettled(..) => true,
            Error::Tracker(error) => {
                let wait = error.retry_after().and_then(|wait| wait.try_into().ok());
                let retry_at = wait.map(|wait| self.calls.now().plus(wait));
                self.ledger.tickets.failure =
                    Some(Failure { reason: error.reason.clone(), retry_at });
                // A refusal may be about this ticket alone; anything else would hit the rest too.
                matches!(error.recovery, Recovery::GiveUp | Recovery::RefreshSecret)
                    && error.status.is_some_and(|it| it != 401)
            }
        }
    }

    pub(super) fn state(&mut self, id: IncidentId) -> &mut TicketState {
        self.ledger.tickets.incidents.entry(id).or_default()
    }

    pub(super) fn report(&mut self, incident: IncidentId, action: &'static str, ticket: &Ticket) {
        self.done.push(Done { incident, action, ticket: ticket.url.clone() });
    }

    pub(super) async fn comment(&self, ticket: &Ticket, text: &Document) -> Result<(), SendError> {
        self.tracker.comment(ticket, &self.tracker.render(text), &self.calls).await
    }

    pub(super) async fn save(&mut self) -> Result<(), Error> {
        Ok(self.lease.save(&self.ledger.tickets).await?)
    }
}
