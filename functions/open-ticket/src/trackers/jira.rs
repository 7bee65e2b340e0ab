//! Jira Cloud and Jira Data Center, which differ in markup, search and sign-in.

use async_trait::async_trait;
use dlo_model::{
    IncidentId,
    document::Document,
    human,
    ledger::plan::ticket::TicketStatus,
    ledger::{CloseReason, Ticket},
};
use dlo_outbound::{Credential, Http, Recovery, Reply, Secret, SendError};
use dlo_runtime::Deadline;
use jiff::Timestamp;
use reqwest::{Client, Method, RequestBuilder};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Found, Tracker, TrackerConfig,
    common::{carrying, close_reason_of, repeat, unless_gone, with_skew},
    config::Kind,
};
use crate::{
    Body,
    markup::{self, adf, wiki::Wiki},
};

const SUMMARY_MAX_CHARS: usize = 255;
/// Of the 32,767 characters that Jira allows.
const BODY_MAX_BYTES: usize = 26_000;

#[derive(Deserialize)]
struct Issue {
    id: String,
    key: String,
    #[serde(default)]
    fields: Value,
}

#[derive(Deserialize)]
struct Matches {
    issues: Vec<Issue>,
}

pub struct Jira {
    config: TrackerConfig,
    site: String,
    is_cloud: bool,
    http: Http,
}

impl Jira {
    pub fn new(config: TrackerConfig, secret: Secret) -> Self {
        let site = config
            .url
            .iter()
            .flat_map(|url| url.split("/rest/api"))
            .next()
            .unwrap_or_default()
            .to_owned();
        Self {
            site,
            is_cloud: config.kind == Kind::JiraCloud,
            config,
            http: Http::new("Jira", secret),
        }
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let url = format!("{}/rest/api/{}/{path}", self.site, if self.is_cloud { 3 } else { 2 });
        let request = |client: &Client, secret: &Credential| {
            let request = sign_in(client.request(method.clone(), &url), secret)?
                .header("Accept", "application/json");
            Ok(carrying(request, &method, &fields))
        };
        self.http.send(deadline, repeat(&method), request).await
    }

    fn ticket(&self, issue: &Issue) -> Ticket {
        let url = format!(
            "{}/browse/{}",
            self.config.browse_url.as_ref().unwrap_or(&self.site),
            issue.key
        );
        let project = issue.key.rsplit_once('-').unwrap_or_default().0.to_owned();
        // The id outlives a move, and the key does not.
        Ticket { key: issue.key.clone(), url, project, id: issue.id.clone() }
    }

    fn rich_text(&self, body: &Body) -> Value {
        if self.is_cloud { body.adf() } else { body.text().into() }
    }

    /// Takes the transition that the owner named, or else the one that leads nearest to `wanted`.
    async fn transition(
        &self,
        ticket: &Ticket,
        wanted: Option<CloseReason>,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let path = format!("issue/{}/transitions", ticket.id);
        let offered: Value = self.call(Method::GET, &path, json!({}), deadline).await?.json()?;
        let named = if wanted.is_some() {
            &self.config.close_transition
        } else {
            &self.config.reopen_transition
        };
        let rank = |transition: &Value| {
            let names = [&transition["name"], &transition["to"]["name"]]
                .map(|name| name.as_str().unwrap_or_default());
            match (named, wanted, transition["to"]["statusCategory"]["key"].as_str()?) {
                (Some(name), ..) => names[0].eq_ignore_ascii_case(name).then_some(0),
                (None, Some(reason), "done") => Some(u8::from(close_reason_of(names) != reason)),
                (None, None, "new") => Some(0),
                (None, None, "indeterminate") => Some(1),
                _ => None,
            }
        };
        let ranked = offered["transitions"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| Some((rank(it)?, it)));
        let (_, best) = ranked.min_by_key(|(rank, _)| *rank).ok_or_else(|| {
            let reason = "Jira offers no such transition; name one in `DLO_TRACKER_CLOSE_TRANSITION` or `DLO_TRACKER_REOPEN_TRANSITION`";
            SendError::new(reason, Recovery::GiveUp)
        })?;
        self.call(Method::POST, &path, json!({"transition": {"id": best["id"]}}), deadline)
            .await
            .map(drop)
    }
}

/// A token with an e-mail address is Cloud's basic sign-in. One without is a bearer token.
fn sign_in(request: RequestBuilder, secret: &Credential) -> Result<RequestBuilder, SendError> {
    let token = secret.field("api_token").map_or_else(|| secret.value("token"), Ok)?;
    let joined = token.split_once(':').filter(|(email, _)| email.contains('@'));
    Ok(match secret.field("email").map(|email| (email, token)).or(joined) {
        Some((email, token)) => request.basic_auth(email.trim(), Some(token.trim())),
        None => request.bearer_auth(token),
    })
}

fn label(incident: IncidentId) -> String {
    format!("dlo-{incident}")
}

fn status(fields: &Value) -> TicketStatus {
    if fields["status"]["statusCategory"]["key"] != "done" {
        return TicketStatus::Open;
    }
    let names = [&fields["resolution"]["name"], &fields["status"]["name"]];
    let at = ["resolutiondate", "statuscategorychangedate"]
        .iter()
        .find_map(|it| fields[it].as_str()?.parse().ok());
    TicketStatus::Closed(close_reason_of(names.into_iter().filter_map(Value::as_str)), at)
}

#[async_trait]
impl Tracker for Jira {
    fn project(&self, tagged: Option<&str>) -> &str {
        self.config.project(tagged)
    }

    fn render(&self, document: &Document) -> Body {
        if self.is_cloud {
            adf::render(document, BODY_MAX_BYTES)
        } else {
            markup::text::<Wiki>(document, BODY_MAX_BYTES)
        }
    }

    async fn create(
        &self,
        project: &str,
        incident: IncidentId,
        title: &str,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<Ticket, SendError> {
        let TrackerConfig { labels, assignee, issue_type, .. } = &self.config;
        let known_by = if self.is_cloud { "accountId" } else { "name" };
        let fields = self.config.with_fields(&json!({
            "project": {"key": project},
            "issuetype": {"name": issue_type.as_deref().unwrap_or("Task")},
            "summary": human::clip(title, SUMMARY_MAX_CHARS),
            "description": self.rich_text(body),
            "labels": labels.iter().cloned().chain([label(incident)]).collect::<Vec<_>>(),
            "assignee": assignee.as_ref().map(|it| json!({known_by: it})),
        }));
        Ok(self.ticket(
            &self.call(Method::POST, "issue", json!({"fields": fields}), deadline).await?.json()?,
        ))
    }

    /// The time is relative, because JQL reads a date in the account's own time zone.
    async fn find(
        &self,
        project: &str,
        incident: IncidentId,
        since: Timestamp,
        deadline: &Deadline,
    ) -> Result<Vec<Ticket>, SendError> {
        let minutes = deadline.now().duration_since(with_skew(since)).as_mins().max(1);
        let jql = format!(
            r#"project = "{project}" AND labels = "{}" AND created >= "-{minutes}m" ORDER BY created ASC"#,
            label(incident)
        );
        let path = if self.is_cloud { "search/jql" } else { "search" };
        let found: Matches = self
            .call(Method::GET, path, json!({"jql": jql, "fields": "key,status"}), deadline)
            .await?
            .json()?;
        Ok(found.issues.iter().map(|it| self.ticket(it)).collect())
    }

    async fn read(&self, ticket: &Ticket, deadline: &Deadline) -> Result<Option<Found>, SendError> {
        let wanted = json!({
            "fields": "description,status,resolution,resolutiondate,statuscategorychangedate",
        });
        let read = self.call(Method::GET, &format!("issue/{}", ticket.id), wanted, deadline).await;
        let project = format!("project/{}", ticket.project);
        let Some(reply) =
            unless_gone(read, self.call(Method::GET, &project, json!({}), deadline)).await?
        else {
            return Ok(None);
        };
        let issue: Issue = reply.json()?;
        let body = match &issue.fields["description"] {
            Value::String(text) => Body::of_text(text),
            document => Body::of_nodes(document["content"].as_array().cloned().unwrap_or_default()),
        };
        Ok(Some(Found { ticket: self.ticket(&issue), status: status(&issue.fields), body }))
    }

    async fn rewrite(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let fields = json!({"fields": {"description": self.rich_text(body)}});
        self.call(Method::PUT, &format!("issue/{}", ticket.id), fields, deadline).await.map(drop)
    }

    async fn comment(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let path = format!("issue/{}/comment", ticket.id);
        self.call(Method::POST, &path, json!({"body": self.rich_text(body)}), deadline)
            .await
            .map(drop)
    }

    async fn close(
        &self,
        ticket: &Ticket,
        reason: CloseReason,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.transition(ticket, Some(reason), deadline).await
    }

    async fn reopen(&self, ticket: &Ticket, deadline: &Deadline) -> Result<(), SendError> {
        self.transition(ticket, None, deadline).await
    }
}
