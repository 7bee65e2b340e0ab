//! What the trackers' clients have in common.

use dlo_model::{IncidentId, MINUTE, Moment, ledger::CloseReason};
use dlo_outbound::{Repeat, SendError};
use jiff::Timestamp;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

/// How far a tracker's clock and ours may differ.
const SKEW_MINUTES: i32 = 10;

/// The first line of a Markdown description, where no letter's text can be.
pub fn marker(incident: IncidentId) -> String {
    format!("<!-- dlo:incident {incident} -->")
}

pub fn with_skew(since: Timestamp) -> Timestamp {
    since.plus(MINUTE * -SKEW_MINUTES)
}

/// `fields` is the query of a GET, and the body of anything else.
pub fn carrying(request: RequestBuilder, method: &Method, fields: &Value) -> RequestBuilder {
    if method == Method::GET { request.query(fields) } else { request.json(fields) }
}

pub fn repeat(method: &Method) -> Repeat {
    if method == Method::POST { Repeat::Never } else { Repeat::Harmless }
}

/// Reads the names that a team gives to a label, a status or a resolution.
pub fn close_reason_of<'n>(names: impl IntoIterator<Item = &'n str>) -> CloseReason {
    const DECLINED: [&str; 7] =
        ["wontfix", "wontdo", "notplanned", "duplicate", "declined", "rejected", "cancel"];
    let plain = |name: &str| {
        name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase()
    };
    let is_declined =
        names.into_iter().map(plain).any(|name| DECLINED.iter().any(|it| name.contains(it)));
    if is_declined { CloseReason::Declined } else { CloseReason::Done }
}

/// A ticket that was deleted and one that the token cannot see both answer 404. It is gone only if
/// its `project` still answers.
pub async fn unless_gone<T, P>(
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
