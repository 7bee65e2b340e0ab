//! Tickets as Jira issues.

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
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    client::{Edition, Jira},
    transitions::Goal,
};
use crate::{
    Body, Created, Found, Timing, Tracker, TrackerConfig,
    common::{create_assigned, unless_gone, with_skew},
    config::Vendor,
    markup::{self, adf, wiki::Wiki},
};

pub const CLOUD: Vendor = Vendor {
    names: &["jira", "jira-cloud"],
    project: |parts| match parts {
        [key] => Ok(key.to_ascii_uppercase()),
        _ => Err("a project's key, such as `OPS`"),
    },
    problems,
    connect: |config, secret| Box::new(Jira::new(Edition::Cloud, config, secret)),
};

pub const DATA_CENTER: Vendor = Vendor {
    names: &["jira-dc", "jira-data-center"],
    connect: |config, secret| Box::new(Jira::new(Edition::DataCenter, config, secret)),
    ..CLOUD
};

/// Each edit sends an e-mail to everyone who watches the issue.
const REFRESH_INTERVAL: SignedDuration = SignedDuration::from_hours(6);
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

impl Jira {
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
        match self.edition {
            Edition::Cloud => body.adf(),
            Edition::DataCenter => body.text().into(),
        }
    }

    fn status(&self, fields: &Value) -> TicketStatus {
        if fields["status"]["statusCategory"]["key"] != "done" {
            return TicketStatus::Open;
        }
        let reason = match self.reason_of_resolution(&fields["resolution"]) {
            CloseReason::Done => self.config.close_reason(fields["status"]["name"].as_str()),
            CloseReason::Declined => CloseReason::Declined,
        };
        let at = ["resolutiondate", "statuscategorychangedate"]
            .iter()
            .find_map(|it| fields[it].as_str()?.parse().ok());
        TicketStatus::Closed(reason, at)
    }
}

fn problems(config: &TrackerConfig) -> Vec<&'static str> {
    let is_gateway = config.url.as_ref().is_some_and(|url| url.contains("/ex/jira/"));
    let checks = [
        (
            config.url.is_none(),
            "`DLO_TRACKER_URL` is needed; expected Jira's address, such as `https://acme.atlassian.net`",
        ),
        (
            is_gateway && config.browse_url.is_none(),
            "`DLO_TRACKER_BROWSE_URL` is not set; expected the site that people open, such as `https://acme.atlassian.net`",
        ),
        (
            config.labels.iter().any(|label| label.contains(' ')),
            "`DLO_TRACKER_LABELS` is wrong; expected labels with no spaces in Jira",
        ),
    ];
    checks.into_iter().filter_map(|(is_wrong, problem)| is_wrong.then_some(problem)).collect()
}

fn label(incident: IncidentId) -> String {
    format!("dlo-{incident}")
}

/// Jira's refusal of an issue type says only that it is required.
fn with_remedy(error: SendError) -> SendError {
    if !(error.has_status(&[400]) && error.reason.contains("issuetype")) {
        return error;
    }
    let remedy = "Jira refused the issue type: set `TRACKER_ISSUE_TYPE` to a name or an id that `dlo doctor` lists";
    SendError { reason: format!("{remedy}. {}", error.reason), ..error }
}

#[async_trait]
impl Tracker for Jira {
    fn name(&self) -> &'static str {
        "Jira"
    }

    fn timing(&self) -> Timing {
        // Cloud's search can be minutes behind. The nodes of a Data Center copy their index sooner.
        let lag_minutes = match self.edition {
            Edition::Cloud => 10,
            Edition::DataCenter => 3,
        };
        let search_lag = SignedDuration::from_mins(lag_minutes);
        Timing { search_lag, refresh_interval: Some(REFRESH_INTERVAL) }
    }

    fn project(&self, tagged: Option<&str>) -> &str {
        self.config.project(tagged)
    }

    fn render(&self, document: &Document) -> Body {
        match self.edition {
            Edition::Cloud => adf::render(document, BODY_MAX_BYTES),
            Edition::DataCenter => markup::text::<Wiki>(document, BODY_MAX_BYTES),
        }
    }

    async fn create(
        &self,
        project: &str,
        incident: IncidentId,
        title: &str,
        body: &Body,
        deadline: &Deadline,
    ) -> Result<Created, SendError> {
        let TrackerConfig { labels, assignee, .. } = &self.config;
        let user_by = if self.edition == Edition::Cloud { "accountId" } else { "name" };
        let type_by = if self.issue_type().parse::<u64>().is_ok() { "id" } else { "name" };
        let create = |assignee: Option<&str>| {
            let fields = self.config.with_fields(&json!({
                "project": {"key": project},
                "issuetype": {type_by: self.issue_type()},
                "summary": human::clip(title, SUMMARY_MAX_CHARS),
                "description": self.rich_text(body),
                "labels": labels.iter().cloned().chain([label(incident)]).collect::<Vec<_>>(),
                "assignee": assignee.map(|it| json!({user_by: it})),
            }));
            self.call(Method::POST, "issue", json!({"fields": fields}), deadline)
        };
        let (reply, refused) =
            create_assigned(assignee.as_deref(), create).await.map_err(with_remedy)?;
        let refused_assignee = refused.map(str::to_owned);
        Ok(Created { ticket: self.ticket(&reply.json()?), refused_assignee })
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
        let path = if self.edition == Edition::Cloud { "search/jql" } else { "search" };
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
        let ticket = self.ticket(&issue);
        let may_be_read_only = !self.config.projects().contains(&ticket.project.as_str());
        Ok(Some(Found { ticket, status: self.status(&issue.fields), body, may_be_read_only }))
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
        self.transition(ticket, Goal::Close(reason), deadline).await
    }

    async fn reopen(&self, ticket: &Ticket, deadline: &Deadline) -> Result<(), SendError> {
        self.transition(ticket, Goal::Reopen, deadline).await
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
