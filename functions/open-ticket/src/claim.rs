//! Creating a ticket exactly once.
//!
//! S3 cannot fence a tracker. So an attempt is recorded before each create, and until that attempt
//! has settled nobody creates again; after that, not without looking first.

use dlo_model::{
    IncidentId, Moment,
    document::Document,
    ledger::{Attempt, Claim, LedgerDocument, Ticket},
};
use dlo_outbound::Recovery;
use dlo_runtime::Deadline;
use dlo_store::Lease;
use dlo_trackers::Tracker;

use crate::Error;

/// A claim inside a leased document.
pub(crate) struct Claimant<'a, P> {
    pub tracker: &'a dyn Tracker,
    pub lease: &'a Lease<P>,
    pub document: &'a mut P,
    pub claim: fn(&mut P, IncidentId) -> &mut Claim,
    pub id: IncidentId,
    pub deadline: &'a Deadline,
}

impl<P: LedgerDocument> Claimant<'_, P> {
    fn claim(&mut self) -> &mut Claim {
        (self.claim)(self.document, self.id)
    }

    /// The ticket that an earlier attempt created. Nothing means that it is safe to create one.
    pub async fn recover(&mut self, earlier: Option<&Ticket>) -> Result<Option<Ticket>, Error> {
        let Some(attempt) = self.claim().attempt.clone() else { return Ok(None) };
        let looked_at = self.deadline.now();
        let found =
            self.tracker.find(&attempt.project, self.id, attempt.started_at, self.deadline).await?;
        let ticket =
            found.into_iter().find(|it| earlier.is_none_or(|earlier| earlier.url != it.url));
        if ticket.is_none() && looked_at < attempt.settled_at {
            return Err(Error::Unsettled(self.id, attempt.settled_at));
        }
        self.claim().ticket.clone_from(&ticket);
        self.claim().created_at = ticket.as_ref().map(|_| attempt.started_at);
        self.claim().attempt = None;
        Ok(ticket)
    }

    /// The outcome is left in the claim, for the caller to save.
    pub async fn create(&mut self, project: &str, text: &Document) -> Result<Ticket, Error> {
        let body = self.tracker.render(text);
        let search_lag = self.tracker.timing().search_lag;
        let attempt = Attempt {
            project: project.to_owned(),
            started_at: self.deadline.now(),
            settled_at: self.deadline.at().plus(search_lag),
        };
        *self.claim() = Claim {
            attempt: Some(attempt.clone()),
            section: body.section(false),
            ..Claim::default()
        };
        self.lease.save(self.document).await?;

        let created =
            self.tracker.create(project, self.id, text.title.as_str(), &body, self.deadline).await;
        let is_unsure = created
            .as_ref()
            .is_err_and(|error| matches!(error.recovery, Recovery::CheckIfDone { .. }));
        self.claim().attempt = is_unsure
            .then_some(Attempt { settled_at: self.deadline.now().plus(search_lag), ..attempt });
        let created = created?;
        self.claim().ticket = Some(created.ticket.clone());
        self.claim().created_at = Some(self.deadline.now());
        self.claim().refused_assignee = created.refused_assignee;
        Ok(created.ticket)
    }
}
