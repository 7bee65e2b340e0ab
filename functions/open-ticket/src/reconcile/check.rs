//! Bringing a ticket up to date.

use dlo_model::{
    IncidentId, Moment,
    ledger::plan::ticket::{self as plan, Decision, TicketStatus, Update},
};
use dlo_outbound::Recovery;
use dlo_trackers::Found;
use tracing::warn;

use super::TicketReconciler;
use crate::Error;

impl TicketReconciler<'_> {
    pub(super) async fn check(&mut self, id: IncidentId) -> Result<(), Error> {
        let Some(ticket) = self.ledger.tickets.ticket(id).cloned() else { return Ok(()) };
        let Some(incident) = self.ledger.counts.incidents.get(&id).cloned() else { return Ok(()) };
        let found = self.tracker.read(&ticket, &self.calls).await?;
        let status = found.as_ref().map_or(TicketStatus::Gone, |it| it.status);
        let now = self.calls.now();
        let may_close = self.handler.config.may_close;
        let before = self.state(id).clone();
        let mut decision =
            plan::decide(&before, &self.ledger.counts, &incident, status, may_close, now);

        if let Some(found) = found {
            // It may have moved.
            self.state(id).claim.ticket = Some(found.ticket.clone());
            let may_be_read_only = found.may_be_read_only;
            if let Decision::Update(update) = &decision {
                match self.update(id, found, update).await {
                    Err(Error::Tracker(error)) if may_be_read_only && error.is_forbidden() => {
                        decision = plan::decide_when_locked(&before, &incident, status, update);
                    }
                    updated => updated?,
                }
            }
        }
        let state = self.ledger.tickets.incidents.entry(id).or_default();
        plan::record(state, &self.ledger.counts, &incident, status, &decision, now);
        match decision {
            Decision::Replace => self.open(id).await,
            Decision::LeaveAlone => {
                self.report(id, "left_alone", &ticket);
                self.save().await
            }
            Decision::Update(_) => self.save().await,
        }
    }

    /// The change of state comes last, so that a crash repeats a comment and never loses one.
    async fn update(&mut self, id: IncidentId, found: Found, update: &Update) -> Result<(), Error> {
        let ticket = found.ticket.clone();
        let now = self.calls.now();
        let is_in_view = found.status == TicketStatus::Open || update.reopen;
        let may_refresh = update.has_comment() || self.state(id).may_refresh(now);
        if is_in_view && may_refresh {
            match self.refresh(id, found).await {
                // A description that people have filled to its limit must not hold the news up.
                Err(Error::Tracker(error)) if error.recovery == Recovery::GiveUp => {
                    warn!(incident = %id, %error, "counts were not refreshed")
                }
                refreshed => refreshed?,
            }
        }
        self.state(id).is_refresh_put_off = is_in_view && !may_refresh;
        let renderer = self.handler.renderer(now);
        if let Some(view) =
            renderer.incident_view(&self.ledger, id).filter(|_| update.has_comment())
        {
            self.comment(&ticket, &view.comment(update)).await?;
            self.report(id, "commented", &ticket);
        }
        let changed = match update {
            Update { reopen: true, .. } => {
                self.tracker.reopen(&ticket, &self.calls).await.map(|()| "reopened")
            }
            Update { close: Some(reason), .. } => {
                self.tracker.close(&ticket, *reason, &self.calls).await.map(|()| "closed")
            }
            _ => return Ok(()),
        };
        match changed {
            Ok(action) => self.report(id, action, &ticket),
            // A workflow that forbids it would otherwise get the same comment every five minutes.
            Err(error) if error.recovery == Recovery::GiveUp => {
                warn!(incident = %id, %error, "the ticket keeps its state");
                self.comment(&ticket, &renderer.state_unchanged(&error.reason)).await?;
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    async fn refresh(
        &mut self,
        id: IncidentId,
        Found { ticket, mut body, .. }: Found,
    ) -> Result<(), Error> {
        let section = self.state(id).claim.section;
        let Some(view) = self.handler.renderer(self.calls.now()).incident_view(&self.ledger, id)
        else {
            return Ok(());
        };
        let whole = self.tracker.render(&view.ticket());
        let brief = self.tracker.render(&view.brief());
        let same_kind = if section.is_brief { &brief } else { &whole };
        let mut written = same_kind.section(section.is_brief);
        if written == section {
            return Ok(());
        }
        // The second is for a rewrite whose answer was lost.
        if !body.replace(section, same_kind) && !body.replace(written, same_kind) {
            body.append(&brief);
            written = brief.section(true);
        }
        self.tracker.rewrite(&ticket, &body, &self.calls).await?;
        self.report(id, "refreshed", &ticket);
        let interval = self.tracker.timing().refresh_interval;
        self.state(id).next_refresh_at = interval.map(|interval| self.calls.now().plus(interval));
        self.state(id).claim.section = written;
        Ok(())
    }
}
