//! What the trackers' clients have in common.

use dlo_model::{IncidentId, MINUTE, Moment};
use dlo_outbound::{Repeat, Reply, SendError};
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

/// Creates with the assignee or, if the tracker objects to them, without. Returns who was refused.
pub async fn create_assigned<'a, F: Future<Output = Result<Reply, SendError>>>(
    assignee: Option<&'a str>,
    create: impl Fn(Option<&'a str>) -> F,
) -> Result<(Reply, Option<&'a str>), SendError> {
    // The field's name is in the refusal, whatever the language of the site.
    let is_about_assignee =
        |error: &SendError| error.has_status(&[400, 422]) && error.reason.contains("assignee");
    match create(assignee).await {
        Err(error) if assignee.is_some() && is_about_assignee(&error) => {
            Ok((create(None).await?, assignee))
        }
        created => Ok((created?, None)),
    }
}

/// Nothing, if the tracker answers with one of these statuses.
pub fn unless_status<T>(
    statuses: &[u16],
    result: Result<T, SendError>,
) -> Result<Option<T>, SendError> {
    match result {
        // A rate limit can come as 403 too, and says nothing of what was asked for.
        Err(error) if error.has_status(statuses) && error.retry_after().is_none() => Ok(None),
        result => result.map(Some),
    }
}

/// A ticket that was deleted and one that the token cannot see both answer 404. It is gone only if
/// its `project` still answers.
pub async fn unless_gone<T, P>(
    read: Result<T, SendError>,
    project: impl Future<Output = Result<P, SendError>>,
) -> Result<Option<T>, SendError> {
    let found = unless_status(&[404, 410], read)?;
    if found.is_none() {
        project.await?;
    }
    Ok(found)
}
