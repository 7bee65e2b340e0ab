//! The stack's one ticket for incidents that the allowance keeps waiting.

use dlo_model::{
    IncidentId,
    ledger::plan::ticket::{TicketStatus, waiting},
    ledger::{CloseReason, List, Listed, keys::Scope},
};
use dlo_store::Lease;

use super::TicketReconciler;
use crate::{Error, claim::Claimant};

impl TicketReconciler<'_> {
    pub(super) async fn list(&mut self) -> Result<(), Error> {
        let waiting = waiting(&self.ledger, self.calls.now());
        if waiting.is_empty() && self.ledger.tickets.listed.is_empty() {
            return Ok(());
        }
        let titles = self.handler.renderer(self.calls.now()).titles(&self.ledger);
        let entry = |id: &IncidentId| {
            let title = titles.get(id)?.to_string();
            let letters = self.ledger.counts.incidents.get(id)?.letters;
            Some(Listed { incident: *id, title, letters })
        };
        let entries: Vec<_> = waiting.iter().filter_map(entry).collect();
        let has_newcomers = waiting.iter().any(|id| !self.ledger.tickets.listed.contains(id));

        let (lease, mut list) =
            self.handler.store.wait_for_lease::<List>(Scope::Stack, &self.calls).await?;
        list.waiting.insert(self.ledger.counts.queue_arn.name().clone(), entries);
        list.waiting.retain(|_, entries| !entries.is_empty());
        let mut published = self.publish(&lease, &mut list).await;
        // Whoever declined the list has seen what was on it, and not what has come since.
        let needs_another = match published {
            Ok(TicketStatus::Closed(CloseReason::Declined, _)) => has_newcomers,
            Ok(TicketStatus::Closed(CloseReason::Done, _) | TicketStatus::Gone) => true,
            Ok(TicketStatus::Open) | Err(_) => false,
        };
        if needs_another {
            list = List { waiting: list.waiting, ..List::default() };
            published = self.publish(&lease, &mut list).await;
        }
        if published.is_ok() && list.waiting.is_empty() {
            list = List::default();
        }
        lease.release(&list).await?;
        published?;

        for id in &waiting {
            self.state(*id).was_listed = true;
        }
        self.ledger.tickets.listed = waiting.into_iter().collect();
        self.ledger.tickets.list = list.claim.ticket;
        Ok(())
    }

    /// Creates or rewrites the list's ticket. If that is not open, it only says so.
    async fn publish(
        &mut self,
        lease: &Lease<List>,
        list: &mut List,
    ) -> Result<TicketStatus, Error> {
        let tracker = self.tracker;
        let deadline = self.calls;
        let id = IncidentId::of_list(
            self.handler.store.bucket(),
            *list.since.get_or_insert(deadline.now()),
        );
        let text = self.handler.renderer(deadline.now()).list(list);
        let is_over = list.waiting.is_empty();
        let mut claimant = Claimant {
            tracker,
            lease,
            document: list,
            claim: |list, _| &mut list.claim,
            id,
            deadline: &deadline,
        };
        claimant.recover(None).await?;
        let Some(ticket) = claimant.document.claim.ticket.clone() else {
            if !is_over {
                let ticket = claimant.create(tracker.project(None), &text).await?;
                self.report(id, "listed", &ticket);
            }
            return Ok(TicketStatus::Open);
        };

        let Some(mut found) = tracker.read(&ticket, &deadline).await? else {
            return Ok(TicketStatus::Gone);
        };
        if found.status != TicketStatus::Open {
            return Ok(found.status);
        }
        let ours = tracker.render(&text);
        if !found.body.replace(list.claim.section, &ours) {
            found.body.append(&ours);
        }
        tracker.rewrite(&found.ticket, &found.body, &deadline).await?;
        list.claim.section = ours.section(false);
        self.report(id, "listed", &found.ticket);
        if is_over && self.handler.config.may_close {
            tracker.close(&found.ticket, CloseReason::Done, &deadline).await?;
        }
        Ok(TicketStatus::Open)
    }
}
