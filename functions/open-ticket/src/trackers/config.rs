//! The settings of a tracker.

use std::str::FromStr;

use dlo_outbound::SecretSource;
use dlo_runtime::{Settings, WebUrl};
use serde_json::{Map, Value};

const LABEL_MAX_CHARS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    GitHub,
    GitLab,
    JiraCloud,
    JiraDataCenter,
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().replace(['-', '_', ' '], "").as_str() {
            "github" => Ok(Self::GitHub),
            "gitlab" => Ok(Self::GitLab),
            "jira" | "jiracloud" => Ok(Self::JiraCloud),
            "jiradc" | "jiradatacenter" => Ok(Self::JiraDataCenter),
            _ => Err("`github`, `gitlab`, `jira` or `jira-dc`"),
        }
    }
}

impl Kind {
    fn is_jira(self) -> bool {
        matches!(self, Self::JiraCloud | Self::JiraDataCenter)
    }

    /// A project's name as the API wants it, from that or from the address of its page.
    fn project(self, given: &str) -> Result<String, &'static str> {
        let path = given
            .split_once("://")
            .map_or(given, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
        let name = path.trim_matches('/').trim_end_matches(".git");
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts = if name.split('/').all(is_name) { name.split('/').count() } else { 0 };
        match (self, parts) {
            (Self::GitHub, 2) | (Self::GitLab, 1..) => Ok(name.to_owned()),
            (Self::GitHub, _) => Err("a repository as `owner/repo`"),
            (Self::GitLab, _) => Err("a project's path, such as `group/project`, or its id"),
            (_, 1) => Ok(name.to_ascii_uppercase()),
            _ => Err("a project's key, such as `OPS`"),
        }
    }
}

#[derive(Clone)]
pub struct TrackerConfig {
    pub(super) kind: Kind,
    /// With no `/` at its end.
    pub(super) url: Option<String>,
    pub(super) browse_url: Option<String>,
    default_project: String,
    /// Each as a tag would spell it, and as the API does.
    other_projects: Vec<(String, String)>,
    pub(super) labels: Vec<String>,
    pub(super) assignee: Option<String>,
    pub(super) issue_type: Option<String>,
    pub(super) close_transition: Option<String>,
    pub(super) reopen_transition: Option<String>,
    fields: Map<String, Value>,
    pub(super) secret: SecretSource,
}

impl TrackerConfig {
    pub(crate) fn read(settings: &mut Settings<'_>) -> Option<Self> {
        settings.text("DLO_TRACKER")?;
        let kind: Option<Kind> = settings.optional("DLO_TRACKER");
        let base = |WebUrl(url)| url.as_str().trim_end_matches('/').to_owned();
        let url = if kind.is_some_and(Kind::is_jira) {
            settings
                .required("DLO_TRACKER_URL", "Jira's address, such as `https://acme.atlassian.net`")
                .map(base)
        } else {
            settings.optional("DLO_TRACKER_URL").map(base)
        };
        let browse_url = settings.optional("DLO_TRACKER_BROWSE_URL").map(base);
        let project: Option<String> = settings.required(
            "DLO_TRACKER_PROJECT",
            "the repository, project path or project key that tickets go to",
        );
        let others: Vec<String> = settings.list("DLO_TRACKER_PROJECTS");
        let labels = settings.list("DLO_TRACKER_LABELS");
        let fields =
            settings.optional("DLO_TRACKER_FIELDS").map(|Fields(it)| it).unwrap_or_default();
        let secret = SecretSource::read(settings, "DLO_TRACKER_SECRET", "DLO_TRACKER_TOKEN");

        let kind = kind?;
        let mut checked = |variable, given: &str| {
            kind.project(given)
                .map_err(|expected| {
                    settings.problem(format!("`{variable}` is wrong; expected {expected}"))
                })
                .ok()
        };
        let other_projects = others
            .into_iter()
            .filter_map(|it| checked("DLO_TRACKER_PROJECTS", &it).map(|name| (it, name)))
            .collect();
        let config = Self {
            default_project: checked("DLO_TRACKER_PROJECT", &project?)?,
            assignee: settings
                .text("DLO_TRACKER_ASSIGNEE")
                .map(|it| it.trim_start_matches('@').to_owned()),
            issue_type: settings.text("DLO_TRACKER_ISSUE_TYPE"),
            close_transition: settings.text("DLO_TRACKER_CLOSE_TRANSITION"),
            reopen_transition: settings.text("DLO_TRACKER_REOPEN_TRANSITION"),
            secret: secret?,
            kind,
            url,
            browse_url,
            other_projects,
            labels,
            fields,
        };
        config.problems().for_each(|problem| settings.problem(problem.to_owned()));
        Some(config)
    }

    fn problems(&self) -> impl Iterator<Item = &'static str> {
        let is_bad_label = |label: &String| {
            label.chars().count() > LABEL_MAX_CHARS || (self.kind.is_jira() && label.contains(' '))
        };
        let is_gateway = self.url.as_ref().is_some_and(|url| url.contains("/ex/jira/"));
        let is_named = self.assignee.as_ref().is_some_and(|it| it.parse::<u64>().is_err());
        let checks = [
            (
                self.labels.iter().any(is_bad_label),
                "`DLO_TRACKER_LABELS` is wrong; expected labels of up to 50 characters, with no spaces in Jira",
            ),
            (
                is_gateway && self.browse_url.is_none(),
                "`DLO_TRACKER_BROWSE_URL` is not set; expected the site that people open, such as `https://acme.atlassian.net`",
            ),
            (
                self.kind == Kind::GitLab && is_named,
                "`DLO_TRACKER_ASSIGNEE` is wrong; expected the number that GitLab shows as the user's id",
            ),
        ];
        checks.into_iter().filter_map(|(is_wrong, problem)| is_wrong.then_some(problem))
    }

    pub(super) fn project(&self, tagged: Option<&str>) -> &str {
        let chosen = self.other_projects.iter().find(|(given, _)| Some(given.as_str()) == tagged);
        chosen.map_or(&self.default_project, |(_, name)| name)
    }

    /// The owner's extra fields, and `ours` less those that are null.
    pub(super) fn with_fields(&self, ours: &Value) -> Value {
        let ours = ours.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        self.fields.iter().chain(ours).map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

struct Fields(Map<String, Value>);

impl FromStr for Fields {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
            .map(Self)
            .map_err(|_| r#"a JSON object, such as `{"priority": {"name": "High"}}`"#)
    }
}
