//! GitLab issues.

use async_trait::async_trait;
use dlo_model::{
    IncidentId,
    document::Document,
    human,
    ledger::plan::ticket::TicketStatus,
    ledger::{CloseReason, Ticket},
};
use dlo_outbound::{Credential, Http, Reply, Secret, SendError};
use dlo_runtime::Deadline;
use jiff::Timestamp;
use reqwest::{Client, Method};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Found, Tracker, TrackerConfig,
    common::{carrying, close_reason_of, marker, repeat, unless_gone, with_skew},
};
use crate::{
    Body,
    markup::{
        self,
        markdown::{Markdown, defuse},
    },
};

const TITLE_MAX_CHARS: usize = 255;
/// Of the 1,048,576 characters that GitLab allows.
const BODY_MAX_BYTES: usize = 100_000;

#[derive(Deserialize)]
struct Issue {
    iid: u64,
    web_url: String,
    description: Option<String>,
    state: String,
    closed_at: Option<Timestamp>,
    moved_to_id: Option<u64>,
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default, rename = "_links")]
    links: Value,
}

impl Issue {
    fn ticket(&self, project: &str) -> Ticket {
        Ticket {
            key: format!("#{}", self.iid),
            url: self.web_url.clone(),
            project: project.to_owned(),
            id: self.iid.to_string(),
        }
    }

    /// GitLab asks for no reason when an issue is closed, so teams say it with a label.
    fn status(&self) -> TicketStatus {
        let duplicate = self.links["closed_as_duplicate_of"].is_string().then_some("duplicate");
        match self.state.as_str() {
            "closed" => TicketStatus::Closed(
                close_reason_of(self.labels.iter().map(String::as_str).chain(duplicate)),
                self.closed_at,
            ),
            _ => TicketStatus::Open,
        }
    }
}

pub struct GitLab {
    config: TrackerConfig,
    http: Http,
}

impl GitLab {
    pub fn new(config: TrackerConfig, secret: Secret) -> Self {
        Self { config, http: Http::new("GitLab", secret) }
    }

    async fn call(
        &self,
        method: Method,
        project: &str,
        path: &str,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let site =
            self.config.url.as_deref().unwrap_or("https://gitlab.com").trim_end_matches("/api/v4");
        let url = format!("{site}/api/v4/projects/{}/issues{path}", project.replace('/', "%2F"));
        let request = |client: &Client, secret: &Credential| {
            let request = client
                .request(method.clone(), &url)
                .header("PRIVATE-TOKEN", secret.value("token")?);
            Ok(carrying(request, &method, &fields))
        };
        self.http.send(deadline, repeat(&method), request).await
    }

    async fn edit(
        &self,
        ticket: &Ticket,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.call(Method::PUT, &ticket.project, &format!("/{}", ticket.id), fields, deadline)
            .await
            .map(drop)
    }
}

#[async_trait]
impl Tracker for GitLab {
    fn project(&self, tagged: Option<&str>) -> &str {
        self.config.project(tagged)
    }

    fn render(&self, document: &Document) -> Body {
        markup::text::<Markdown>(document, BODY_MAX_BYTES)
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
        let fields = self.config.with_fields(&json!({
            "title": human::clip(&defuse(title), TITLE_MAX_CHARS),
            "description": format!("{}\n\n{}", marker(incident), body.text()),
            "labels": Some(labels.join(",")).filter(|it| !it.is_empty()),
            "assignee_id": assignee.as_ref().and_then(|id| id.parse::<u64>().ok()),
            "issue_type": issue_type.as_ref().map(|it| it.to_lowercase()),
        }));
        Ok(self
            .call(Method::POST, project, "", fields, deadline)
            .await?
            .json::<Issue>()?
            .ticket(project))
    }

    async fn find(
        &self,
        project: &str,
        incident: IncidentId,
        since: Timestamp,
        deadline: &Deadline,
    ) -> Result<Vec<Ticket>, SendError> {
        let query = json!({
            "search": incident,
            "in": "description",
            "scope": "all",
            "sort": "asc",
            "per_page": 100,
            "created_after": format!("{:.0}", with_skew(since)),
        });
        let issues: Vec<Issue> =
            self.call(Method::GET, project, "", query, deadline).await?.json()?;
        // The list of a storm mentions the id too.
        let is_ours = |issue: &&Issue| {
            issue.description.as_ref().is_some_and(|text| text.starts_with(&marker(incident)))
        };
        Ok(issues.iter().filter(is_ours).map(|it| it.ticket(project)).collect())
    }

    /// A moved issue counts as gone: only an administrator may look up where it went.
    async fn read(&self, ticket: &Ticket, deadline: &Deadline) -> Result<Option<Found>, SendError> {
        let read = self
            .call(Method::GET, &ticket.project, &format!("/{}", ticket.id), json!({}), deadline)
            .await;
        let project = self.call(Method::GET, &ticket.project, "", json!({"per_page": 1}), deadline);
        let issue =
            unless_gone(read, project).await?.map(|reply| reply.json::<Issue>()).transpose()?;
        Ok(issue.filter(|it| it.moved_to_id.is_none()).map(|issue| Found {
            ticket: issue.ticket(&ticket.project),
            status: issue.status(),
            body: Body::of_text(issue.description.as_deref().unwrap_or_default()),
        }))
    }

    async fn rewrite(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.edit(ticket, json!({"description": body.text()}), deadline).await
    }

    async fn comment(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let path = format!("/{}/notes", ticket.id);
        self.call(Method::POST, &ticket.project, &path, json!({"body": body.text()}), deadline)
            .await
            .map(drop)
    }

    async fn close(
        &self,
        ticket: &Ticket,
        _: CloseReason,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.edit(ticket, json!({"state_event": "close"}), deadline).await
    }

    async fn reopen(&self, ticket: &Ticket, deadline: &Deadline) -> Result<(), SendError> {
        self.edit(ticket, json!({"state_event": "reopen"}), deadline).await
    }
}
