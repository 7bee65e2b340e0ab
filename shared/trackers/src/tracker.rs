//! What every tracker does.

use async_trait::async_trait;
use dlo_model::{
    IncidentId,
    document::Document,
    ledger::{CloseReason, Ticket, plan::ticket::TicketStatus},
};
use dlo_outbound::{Checkup, SendError};
use dlo_runtime::Deadline;
use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};

use crate::Body;

pub struct Created {
    pub ticket: Ticket,
    /// The assignee that the tracker would not take. The ticket was made without.
    pub refused_assignee: Option<String>,
}

pub struct Found {
    pub ticket: Ticket,
    pub status: TicketStatus,
    pub body: Body,
    /// It is locked, or has moved to where the token may only read. Some tokens can write to it
    /// all the same, so this only explains a refusal.
    pub may_be_read_only: bool,
}

/// How slow a tracker is, and how slowly it wants to be written to.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    /// How long it may take to show a ticket that it has created, with room for clocks to differ.
    pub search_lag: SignedDuration,
    /// The least time between two edits that only bring the counts up to date.
    pub refresh_interval: Option<SignedDuration>,
}

#[async_trait]
pub trait Tracker: Send + Sync {
    fn name(&self) -> &'static str;

    fn timing(&self) -> Timing {
        Timing { search_lag: SignedDuration::from_secs(90), refresh_interval: None }
    }

    /// The project that a queue's tag names if the stack was given it, and otherwise the default.
    fn project(&self, tagged: Option<&str>) -> &str;

    /// Cut to fit, with room left for people's notes.
    fn render(&self, document: &Document) -> Body;

    /// Creates a ticket that [`Self::find`] can find. Never sends it twice.
    async fn create(
        &self,
        project: &str,
        incident: IncidentId,
        title: &str,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<Created, SendError>;

    /// The incident's tickets that were created since about `since`, oldest first.
    async fn find(
        &self,
        project: &str,
        incident: IncidentId,
        since: Timestamp,
        deadline: &Deadline,
    ) -> Result<Vec<Ticket>, SendError>;

    /// The ticket wherever it is now, unless it is gone.
    async fn read(&self, ticket: &Ticket, deadline: &Deadline) -> Result<Option<Found>, SendError>;

    async fn rewrite(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError>;

    async fn comment(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError>;

    async fn close(
        &self,
        ticket: &Ticket,
        reason: CloseReason,
        deadline: &Deadline,
    ) -> Result<(), SendError>;

    async fn reopen(&self, ticket: &Ticket, deadline: &Deadline) -> Result<(), SendError>;

    /// Holds the settings against what the tracker says of `project`. It writes nothing.
    async fn check(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError>;
}

pub async fn check_projects(
    tracker: &dyn Tracker,
    projects: &[&str],
    deadline: &Deadline,
) -> Vec<Checkup> {
    let check = async |project: &&str| {
        let mut checkup = Checkup::of(format!("{} {project}", tracker.name()));
        let outcome = tracker.check(project, &mut checkup, deadline).await;
        checkup.concluded(outcome)
    };
    join_all(projects.iter().map(check)).await
}
