//! Tickets as GitHub issues.

use async_trait::async_trait;
use dlo_model::{
    IncidentId,
    document::Document,
    human,
    ledger::plan::ticket::TicketStatus,
    ledger::{CloseReason, Ticket},
};
use dlo_outbound::{Checkup, Recovery, SendError};
use dlo_runtime::Deadline;
use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};
use tracing::warn;

use super::client::GitHub;
use crate::{
    Body, Created, Found, Tracker, TrackerConfig,
    common::{create_assigned, marker, unless_gone, with_skew},
    config::Vendor,
    markup::{
        self,
        markdown::{Markdown, defuse},
    },
};

pub const VENDOR: Vendor = Vendor {
    names: &["github"],
    project: |parts| match parts {
        [_, _] => Ok(parts.join("/")),
        _ => Err("a repository as `owner/repo`"),
    },
    problems: |_| Vec::new(),
    connect: |config, secret| Box::new(GitHub::new(config, secret)),
};

const TITLE_MAX_CHARS: usize = 256;
/// Of the 65,536 characters that GitHub allows.
const BODY_MAX_BYTES: usize = 48_000;
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 20;

#[derive(Deserialize)]
struct Issue {
    number: u64,
    html_url: String,
    repository_url: Option<String>,
    body: Option<String>,
    state: Option<String>,
    state_reason: Option<String>,
    created_at: Option<Timestamp>,
    closed_at: Option<Timestamp>,
    #[serde(default)]
    labels: Vec<IgnoredAny>,
    assignees: Option<Vec<IgnoredAny>>,
    #[serde(default)]
    locked: bool,
    pull_request: Option<IgnoredAny>,
}

impl Issue {
    fn ticket(&self, asked_in: &str) -> Ticket {
        let repository = self.repository_url.as_deref().and_then(|url| url.split_once("/repos/"));
        let project = repository.map_or(asked_in, |(_, name)| name).to_owned();
        Ticket {
            key: format!("#{}", self.number),
            url: self.html_url.clone(),
            project,
            id: self.number.to_string(),
        }
    }

    fn status(&self) -> TicketStatus {
        match (self.state.as_deref(), self.state_reason.as_deref()) {
            (Some("closed"), Some("not_planned" | "duplicate")) => {
                TicketStatus::Closed(CloseReason::Declined, self.closed_at)
            }
            (Some("closed"), _) => TicketStatus::Closed(CloseReason::Done, self.closed_at),
            _ => TicketStatus::Open,
        }
    }
}

impl GitHub {
    async fn edit(
        &self,
        ticket: &Ticket,
        fields: Value,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.call(Method::PATCH, &ticket.project, &format!("/{}", ticket.id), fields, deadline)
            .await
            .map(drop)
    }
}

#[async_trait]
impl Tracker for GitHub {
    fn name(&self) -> &'static str {
        "GitHub"
    }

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
    ) -> Result<Created, SendError> {
        let TrackerConfig { labels, assignee, issue_type, .. } = &self.config;
        let create = |assignee: Option<&str>| {
            let fields = self.config.with_fields(&json!({
                "title": human::clip(&defuse(title), TITLE_MAX_CHARS),
                "body": format!("{}\n\n{}", marker(incident), body.text()),
                "labels": Some(labels).filter(|it| !it.is_empty()),
                "assignees": assignee.map(|it| [it]),
                "type": issue_type,
            }));
            self.call(Method::POST, project, "", fields, deadline)
        };
        let (reply, refused) = create_assigned(assignee.as_deref(), create).await?;
        let issue: Issue = reply.json()?;
        if issue.labels.len() < labels.len() {
            warn!(%incident, "GitHub dropped the labels, as it does when the token has no push access");
        }
        // It refuses someone who has left, and with no push access drops anyone without a word.
        let is_unassigned =
            refused.is_some() || issue.assignees.as_ref().is_some_and(Vec::is_empty);
        let refused_assignee = assignee.clone().filter(|_| is_unassigned);
        Ok(Created { ticket: issue.ticket(project), refused_assignee })
    }

    /// Lists instead of searching: search lags by minutes, and a label can be dropped silently.
    async fn find(
        &self,
        project: &str,
        incident: IncidentId,
        since: Timestamp,
        deadline: &Deadline,
    ) -> Result<Vec<Ticket>, SendError> {
        let marker = marker(incident);
        let since = with_skew(since);
        let is_ours = |issue: &&Issue| {
            let first_line = issue
                .body
                .as_deref()
                .and_then(|body| body.lines().find(|line| line.starts_with("<!--")));
            issue.pull_request.is_none()
                && issue.created_at.is_none_or(|at| at >= since)
                && first_line == Some(&marker)
        };
        let mut tickets = Vec::new();
        for page in 1..=MAX_PAGES {
            let query = json!({
                "state": "all",
                "since": format!("{since:.0}"),
                "sort": "created",
                "direction": "asc",
                "per_page": PAGE_SIZE,
                "page": page,
            });
            let issues: Vec<Issue> =
                self.call(Method::GET, project, "", query, deadline).await?.json()?;
            tickets.extend(issues.iter().filter(is_ours).map(|it| it.ticket(project)));
            if issues.len() < PAGE_SIZE {
                return Ok(tickets);
            }
        }
        Err(SendError::new("GitHub has too many recent issues to look through", Recovery::GiveUp))
    }

    async fn read(&self, ticket: &Ticket, deadline: &Deadline) -> Result<Option<Found>, SendError> {
        let read = self
            .call(Method::GET, &ticket.project, &format!("/{}", ticket.id), json!({}), deadline)
            .await;
        let project = self.call(
            Method::GET,
            &ticket.project,
            "",
            json!({"per_page": 1, "page": 1}),
            deadline,
        );
        let Some(reply) = unless_gone(read, project).await? else { return Ok(None) };
        let issue: Issue = reply.json()?;
        let body = Body::of_text(issue.body.as_deref().unwrap_or_default());
        let ticket = issue.ticket(&ticket.project);
        let is_ours =
            self.config.projects().iter().any(|it| it.eq_ignore_ascii_case(&ticket.project));
        let may_be_read_only = issue.locked || !is_ours;
        Ok(Some(Found { ticket, status: issue.status(), body, may_be_read_only }))
    }

    async fn rewrite(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.edit(ticket, json!({"body": body.text()}), deadline).await
    }

    async fn comment(
        &self,
        ticket: &Ticket,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let path = format!("/{}/comments", ticket.id);
        self.call(Method::POST, &ticket.project, &path, json!({"body": body.text()}), deadline)
            .await
            .map(drop)
    }

    async fn close(
        &self,
        ticket: &Ticket,
        reason: CloseReason,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let state_reason = if reason == CloseReason::Done { "completed" } else { "not_planned" };
        self.edit(ticket, json!({"state": "closed", "state_reason": state_reason}), deadline).await
    }

    async fn reopen(&self, ticket: &Ticket, deadline: &Deadline) -> Result<(), SendError> {
        self.edit(ticket, json!({"state": "open", "state_reason": "reopened"}), deadline).await
    }

    async fn check(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.check_repository(project, checkup, deadline).await
    }
}
