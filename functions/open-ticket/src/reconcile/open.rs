//! Opening an incident's ticket, within the hour's allowance.

use dlo_model::{
    IncidentId,
    ledger::plan::ticket::{
        QUEUE_TICKETS_PER_HOUR, STACK_TICKETS_PER_HOUR, allowance_for, new_snapshot,
    },
    ledger::{Budget, CloseReason, Incident, Research, Ticket, Tickets, keys::Scope},
};
use tracing::warn;

use super::TicketReconciler;
use crate::{Error, claim::Claimant};

impl TicketReconciler<'_> {
    pub(super) async fn open(&mut self, id: IncidentId) -> Result<(), Error> {
        let earlier = self.state(id).earlier.clone();
        if let Some(ticket) = self.claimant(id).recover(earlier.as_ref()).await? {
            self.report(id, "found", &ticket);
            return self.save().await;
        }
        let Some(incident) = self.ledger.counts.incidents.get(&id).cloned() else { return Ok(()) };
        let now = self.calls.now();
        if !incident.is_drill() && !self.spend_allowance(&incident, now).await? {
            return Ok(());
        }

        let profile = &self.ledger.counts.profile;
        let project = self.tracker.project(profile.tracker_project.as_deref()).to_owned();
        let source = self.handler.source_settings(&self.ledger, id, &self.calls).await;
        let snapshot = new_snapshot(&self.ledger.counts, &incident, now);
        self.state(id).research = Research { source, ..Research::default() };
        self.state(id).snapshot = Some(snapshot);
        let Some(text) =
            self.handler.renderer(now).incident_view(&self.ledger, id).map(|it| it.ticket())
        else {
            return Ok(());
        };

        let created = self.claimant(id).create(&project, &text).await;
        if created.is_err() && self.state(id).claim.attempt.is_none() {
            self.refund_allowance(now).await?;
        }
        let ticket = created?;
        self.report(id, "opened", &ticket);
        match self.save().await {
            Err(Error::Store(error)) if error.is_another_run() => {
                self.withdraw_if_second(id, &ticket).await.and(Err(error.into()))
            }
            Err(error) => Err(error),
            Ok(()) => {
                self.tell_of_refused_assignee(id, &ticket).await;
                Ok(())
            }
        }
    }

    /// Chat says so too, so a comment that fails is not tried again.
    async fn tell_of_refused_assignee(&mut self, id: IncidentId, ticket: &Ticket) {
        let Some(assignee) = self.state(id).claim.refused_assignee.clone() else { return };
        warn!(incident = %id, assignee, "the tracker would not take the assignee");
        let comment = self.handler.renderer(self.calls.now()).not_assigned(&assignee);
        if let Err(error) = self.comment(ticket, &comment).await {
            warn!(incident = %id, %error, "the ticket does not say why it has no assignee");
        }
    }

    fn claimant(&mut self, id: IncidentId) -> Claimant<'_, Tickets> {
        Claimant {
            tracker: self.tracker,
            lease: &self.lease,
            document: &mut self.ledger.tickets,
            claim: |tickets, id| &mut tickets.incidents.entry(id).or_default().claim,
            id,
            deadline: &self.calls,
        }
    }

    async fn spend_allowance(
        &mut self,
        incident: &Incident,
        now: jiff::Timestamp,
    ) -> Result<bool, Error> {
        let spend = |budget: &mut Budget| {
            let has_room =
                budget.opened.left(allowance_for(incident, STACK_TICKETS_PER_HOUR), now) > 0;
            budget.opened.spend(now);
            has_room
        };
        let opened = &mut self.ledger.tickets.opened;
        let is_allowed = opened.left(allowance_for(incident, QUEUE_TICKETS_PER_HOUR), now) > 0
            && self.handler.store.amend(Scope::Stack, &self.calls, spend).await?;
        if is_allowed {
            opened.spend(now);
        }
        Ok(is_allowed)
    }

    /// So that an outage of the tracker does not use up the hour.
    async fn refund_allowance(&mut self, spent_at: jiff::Timestamp) -> Result<bool, Error> {
        self.ledger.tickets.opened.refund(spent_at);
        let refund = |budget: &mut Budget| {
            budget.opened.refund(spent_at);
            true
        };
        Ok(self.handler.store.amend(Scope::Stack, &self.calls, refund).await?)
    }

    /// For a run that was paused for so long that another gave up on its attempt, and created too.
    async fn withdraw_if_second(&mut self, id: IncidentId, ours: &Ticket) -> Result<(), Error> {
        let stored =
            self.handler.store.read::<Tickets>(self.ledger.counts.queue_arn.name()).await?;
        let Some(theirs) = stored.body().and_then(|it| it.ticket(id)).filter(|it| *it != ours)
        else {
            return Ok(());
        };
        self.comment(ours, &self.handler.renderer(self.calls.now()).duplicate_of(theirs)).await?;
        Ok(self.tracker.close(ours, CloseReason::Declined, &self.calls).await?)
    }
}
