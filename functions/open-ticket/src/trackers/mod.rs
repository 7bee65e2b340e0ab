//! The trackers, one file or folder each.

mod config;
mod github;
mod gitlab;
mod jira;

use async_trait::async_trait;
use dlo_model::{
    IncidentId, MINUTE, Moment,
    document::Document,
    ledger::{Ticket, Verdict},
    plan::ticket::Status,
};
use dlo_outbound::{Repeat, SendError};
use dlo_runtime::Run;
use jiff::Timestamp;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

pub use config::TrackerConfig;

use crate::Body;

/// How far a tracker's clock and ours may differ.
const SKEW_MINUTES: i32 = 10;

pub struct Found {
    pub ticket: Ticket,
    pub status: Status,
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
        run: &Run,
    ) -> Result<Ticket, SendError>;

    /// The incident's tickets that were created since about `since`, oldest first.
    async fn find(
        &self,
        project: &str,
        incident: IncidentId,
        since: Timestamp,
        run: &Run,
    ) -> Result<Vec<Ticket>, SendError>;

    /// The ticket wherever it is now, unless it is gone.
    async fn read(&self, ticket: &Ticket, run: &Run) -> Result<Option<Found>, SendError>;

    async fn rewrite(&self, ticket: &Ticket, body: &Body, run: &Run) -> Result<(), SendError>;

    async fn comment(&self, ticket: &Ticket, body: &Body, run: &Run) -> Result<(), SendError>;

    async fn close(&self, ticket: &Ticket, verdict: Verdict, run: &Run) -> Result<(), SendError>;

    async fn reopen(&self, ticket: &Ticket, run: &Run) -> Result<(), SendError>;
}

/// The first line of a Markdown description, where no letter's text can be.
fn marker(incident: IncidentId) -> String {
    format!("<!-- dlo:incident {incident} -->")
}

fn with_skew(since: Timestamp) -> Timestamp {
    since.plus(MINUTE * -SKEW_MINUTES)
}

/// `fields` is the query of a GET, and the body of anything else.
fn carrying(request: RequestBuilder, method: &Method, fields: &Value) -> RequestBuilder {
    if method == Method::GET { request.query(fields) } else { request.json(fields) }
}

fn repeat(method: &Method) -> Repeat {
    if method == Method::POST { Repeat::Never } else { Repeat::Harmless }
}

/// Reads the names that a team gives to a label, a status or a resolution.
fn verdict_of<'n>(names: impl IntoIterator<Item = &'n str>) -> Verdict {
    const DECLINED: [&str; 7] =
        ["wontfix", "wontdo", "notplanned", "duplicate", "declined", "rejected", "cancel"];
    let plain = |name: &str| {
        name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase()
    };
    let is_declined =
        names.into_iter().map(plain).any(|name| DECLINED.iter().any(|it| name.contains(it)));
    if is_declined { Verdict::Declined } else { Verdict::Done }
}

/// A ticket that was deleted and one that the token cannot see both answer 404. It is gone only if
/// its `project` still answers.
async fn unless_gone<T, P>(
    read: Result<T, SendError>,
    project: impl Future<Output = Result<P, SendError>>,
) -> Result<Option<T>, SendError> {
    match read {
        Err(error) if error.status.is_some_and(|it| it == 404 || it == 410) => {
            project.await.map(|_| None)
        }
        read => read.map(Some),
    }
}
