//! What every tracker does.

use async_trait::async_trait;
use dlo_model::{
    IncidentId,
    document::Document,
    ledger::{CloseReason, Ticket, plan::ticket::TicketStatus},
};
use dlo_outbound::SendError;
use dlo_runtime::Deadline;
use jiff::Timestamp;

use crate::Body;

pub struct Found {
    pub ticket: Ticket,
    pub status: TicketStatus,
    pub body: Body,
}

#[async_trait]
pub trait Tracker: Send + Sync {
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
    ) -> Result<Ticket, SendError>;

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
}
