//! Tickets as GitLab issues.

use async_trait::async_trait;
use dlo_model::{
    IncidentId,
    document::Document,
    human,
    ledger::plan::ticket::TicketStatus,
    ledger::{CloseReason, Ticket},
};
use dlo_outbound::{Checkup, SendError};
use dlo_runtime::Deadline;
use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::client::GitLab;
use crate::{
    Body, Created, Found, Tracker, TrackerConfig,
    common::{create_assigned, marker, unless_gone, unless_status, with_skew},
    config::Vendor,
    markup::{
        self,
        markdown::{Markdown, defuse},
    },
};

pub const VENDOR: Vendor = Vendor {
    names: &["gitlab"],
    project: |parts| match parts {
        [] => Err("a project's path, such as `group/project`, or its id"),
        _ => Ok(parts.join("/")),
    },
    problems: |config| {
        let is_named = config.assignee.as_ref().is_some_and(|it| it.parse::<u64>().is_err());
        Vec::from_iter(is_named.then_some(
            "`DLO_TRACKER_ASSIGNEE` is wrong; expected the number that GitLab shows as the user's id",
        ))
    },
    connect: |config, secret| Box::new(GitLab::new(config, secret)),
};

const STATUS_QUERY: &str = "query($id: WorkItemID!) { workItem(id: $id) { widgets { \
    ... on WorkItemWidgetStatus { status { name category } } } } }";
const TITLE_MAX_CHARS: usize = 255;
/// Of the 1,048,576 characters that GitLab allows.
const BODY_MAX_BYTES: usize = 100_000;

#[derive(Deserialize)]
struct Issue {
    id: Option<u64>,
    iid: u64,
    project_id: Option<u64>,
    web_url: String,
    description: Option<String>,
    state: String,
    closed_at: Option<Timestamp>,
    moved_to_id: Option<u64>,
    discussion_locked: Option<bool>,
    #[serde(default)]
    labels: Vec<String>,
    assignees: Option<Vec<IgnoredAny>>,
    #[serde(default, rename = "_links")]
    links: Value,
}

impl Issue {
    fn ticket(&self, asked_in: &str) -> Ticket {
        Ticket {
            key: format!("#{}", self.iid),
            url: self.web_url.clone(),
            project: self.project_id.map_or(asked_in.to_owned(), |id| id.to_string()),
            id: self.iid.to_string(),
        }
    }
}

impl GitLab {
    /// Teams say why they closed an issue with a label or, on paid plans, with its status.
    async fn status(&self, issue: &Issue, deadline: &Deadline) -> Result<TicketStatus, SendError> {
        if issue.state != "closed" {
            return Ok(TicketStatus::Open);
        }
        let duplicate = issue.links["closed_as_duplicate_of"].is_string().then_some("duplicate");
        let labels = issue.labels.iter().map(String::as_str).chain(duplicate);
        let reason = match (self.config.close_reason(labels), issue.id) {
            (CloseReason::Done, Some(id)) => self.reason_in_status(id, deadline).await?,
            (reason, _) => reason,
        };
        Ok(TicketStatus::Closed(reason, issue.closed_at))
    }

    /// Only GraphQL has the status. An edition without one refuses the query, or answers with errors.
    async fn reason_in_status(
        &self,
        id: u64,
        deadline: &Deadline,
    ) -> Result<CloseReason, SendError> {
        let variables = json!({"id": format!("gid://gitlab/WorkItem/{id}")});
        let query = json!({"query": STATUS_QUERY, "variables": variables});
        let reply = unless_status(&[400, 403, 404, 422], self.graphql(&query, deadline).await)?;
        let answer: Value = reply.map(|reply| reply.json()).transpose()?.unwrap_or_default();
        let widgets = answer["data"]["workItem"]["widgets"].as_array().into_iter().flatten();
        // Whatever a team calls such a status, its category is `canceled`.
        let names = widgets.flat_map(|it| [&it["status"]["category"], &it["status"]["name"]]);
        Ok(self.config.close_reason(names.filter_map(Value::as_str)))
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
    fn name(&self) -> &'static str {
        "GitLab"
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
                "description": format!("{}\n\n{}", marker(incident), body.text()),
                "labels": Some(labels.join(",")).filter(|it| !it.is_empty()),
                "assignee_id": assignee.and_then(|id| id.parse::<u64>().ok()),
                "issue_type": issue_type.as_ref().map(|it| it.to_lowercase()),
            }));
            self.call(Method::POST, project, "", fields, deadline)
        };
        let (reply, refused) = create_assigned(assignee.as_deref(), create).await?;
        let issue: Issue = reply.json()?;
        // It drops someone who cannot see the project, without a word.
        let is_unassigned =
            refused.is_some() || issue.assignees.as_ref().is_some_and(Vec::is_empty);
        let refused_assignee = assignee.clone().filter(|_| is_unassigned);
        Ok(Created { ticket: issue.ticket(project), refused_assignee })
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
        let Some(issue) = issue.filter(|it| it.moved_to_id.is_none()) else { return Ok(None) };
        Ok(Some(Found {
            ticket: issue.ticket(&ticket.project),
            status: self.status(&issue, deadline).await?,
            body: Body::of_text(issue.description.as_deref().unwrap_or_default()),
            may_be_read_only: issue.discussion_locked == Some(true),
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

    async fn check(
        &self,
        project: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        self.check_project(project, checkup, deadline).await
    }
}
