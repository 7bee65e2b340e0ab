//! The settings of a tracker.

use std::str::FromStr;

use aws_config::SdkConfig;
use dlo_model::{ledger::CloseReason, text::letters_and_digits};
use dlo_outbound::{Secret, SecretSource};
use dlo_runtime::{Settings, WebUrl};
use serde_json::{Map, Value};

use crate::Tracker;

const LABEL_MAX_CHARS: usize = 50;
const DECLINED: [&str; 8] = [
    "wontfix",
    "wontdo",
    "notplanned",
    "duplicate",
    "declined",
    "rejected",
    "cancelled",
    "canceled",
];

/// All that the rest of the code knows of one tracker.
pub struct Vendor {
    /// What `DLO_TRACKER` may say. The first is the documented one.
    pub names: &'static [&'static str],
    /// A project as the API wants it, from the parts of its path. The error says what it should be.
    pub project: fn(&[&str]) -> Result<String, &'static str>,
    /// A sentence for each setting that this tracker cannot work with.
    pub problems: fn(&TrackerConfig) -> Vec<&'static str>,
    pub connect: fn(TrackerConfig, Secret) -> Box<dyn Tracker>,
}

impl Vendor {
    /// From a project's name, or from the address of its page.
    fn read_project(&self, given: &str) -> Result<String, &'static str> {
        let path = given
            .split_once("://")
            .map_or(given, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
        let parts: Vec<_> = path.trim_matches('/').trim_end_matches(".git").split('/').collect();
        let is_name = |part: &&str| {
            !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        (self.project)(if parts.iter().all(is_name) { &parts } else { &[] })
    }
}

#[derive(Clone)]
pub struct TrackerConfig {
    vendor: &'static Vendor,
    /// With no `/` at its end.
    pub(crate) url: Option<String>,
    pub(crate) browse_url: Option<String>,
    default_project: String,
    /// Each as a tag would spell it, and as the API does.
    other_projects: Vec<(String, String)>,
    pub(crate) labels: Vec<String>,
    pub(crate) assignee: Option<String>,
    pub(crate) issue_type: Option<String>,
    pub(crate) close_transition: Option<String>,
    pub(crate) close_resolution: Option<String>,
    pub(crate) reopen_transition: Option<String>,
    /// The team's own words for "not planned", besides the English ones.
    pub(crate) declined: Vec<String>,
    pub(crate) fields: Map<String, Value>,
    secret: SecretSource,
}

impl TrackerConfig {
    /// With no `vendor`, it still reads the rest, so that all problems are reported together.
    pub(crate) fn read_for(
        vendor: Option<&'static Vendor>,
        settings: &mut Settings<'_>,
    ) -> Option<Self> {
        let base = |WebUrl(url)| url.as_str().trim_end_matches('/').to_owned();
        let url = settings.optional("DLO_TRACKER_URL").map(base);
        let browse_url = settings.optional("DLO_TRACKER_BROWSE_URL").map(base);
        let project: Option<String> = settings.required(
            "DLO_TRACKER_PROJECT",
            "the repository, project path or project key that tickets go to",
        );
        let others: Vec<String> = settings.list("DLO_TRACKER_PROJECTS");
        let labels = settings.list("DLO_TRACKER_LABELS");
        let declined = settings.list("DLO_TRACKER_DECLINED");
        let fields =
            settings.optional("DLO_TRACKER_FIELDS").map(|Fields(it)| it).unwrap_or_default();
        let secret = SecretSource::read(settings, "DLO_TRACKER_SECRET", "DLO_TRACKER_TOKEN");

        let vendor = vendor?;
        let mut checked = |variable, given: &str| {
            let complain =
                |expected| settings.problem(format!("`{variable}` is wrong; expected {expected}"));
            vendor.read_project(given).map_err(complain).ok()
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
            close_resolution: settings.text("DLO_TRACKER_CLOSE_RESOLUTION"),
            reopen_transition: settings.text("DLO_TRACKER_REOPEN_TRANSITION"),
            secret: secret?,
            vendor,
            url,
            browse_url,
            other_projects,
            labels,
            declined,
            fields,
        };
        config.problems().into_iter().for_each(|problem| settings.problem(problem.to_owned()));
        Some(config)
    }

    pub fn connect(&self, aws: &SdkConfig) -> Box<dyn Tracker> {
        (self.vendor.connect)(self.clone(), Secret::new(self.secret.clone(), aws))
    }

    fn problems(&self) -> Vec<&'static str> {
        let mut problems = (self.vendor.problems)(self);
        if self.labels.iter().any(|label| label.chars().count() > LABEL_MAX_CHARS) {
            problems.push("`DLO_TRACKER_LABELS` is wrong; expected labels of up to 50 characters");
        }
        problems
    }

    /// The default first.
    pub fn projects(&self) -> Vec<&str> {
        let others = self.other_projects.iter().map(|(_, name)| name.as_str());
        let others = others.filter(|name| *name != self.default_project);
        std::iter::once(self.default_project.as_str()).chain(others).collect()
    }

    pub(crate) fn project(&self, tagged: Option<&str>) -> &str {
        let chosen = self.other_projects.iter().find(|(given, _)| Some(given.as_str()) == tagged);
        chosen.map_or(&self.default_project, |(_, name)| name)
    }

    /// Reads the names that a team gives to a label, a status or a resolution. Only a whole name
    /// counts, since `order-cancellation` and `duplicate-charges` are subjects and not verdicts.
    pub(crate) fn close_reason<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> CloseReason {
        let own: Vec<_> = self.declined.iter().map(|name| letters_and_digits(name)).collect();
        let is_declined = |name: &str| {
            // A scoped label has its verdict at the end: `workflow::won't fix`.
            let verdict = letters_and_digits(name.rsplit(':').next().unwrap_or(name));
            DECLINED.contains(&verdict.as_str())
                || own.contains(&verdict)
                || own.contains(&letters_and_digits(name))
        };
        if names.into_iter().any(is_declined) { CloseReason::Declined } else { CloseReason::Done }
    }

    /// The owner's extra fields, and `ours` less those that are null.
    pub(crate) fn with_fields(&self, ours: &Value) -> Value {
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
