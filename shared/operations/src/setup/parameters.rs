//! From a person's answers to the template's parameters.

use std::collections::{BTreeMap, BTreeSet};

use aws_config::SdkConfig;
use dlo_runtime::{BadSettings, Settings};
use secrecy::ExposeSecret;
use serde::Serialize;

use super::{Candidate, ChatKind, Project, SecretChoice, TrackerKind};
use crate::doctor::Services;

/// Lambda allows a function 4 KB of variables, and the archiver's others take under 1 KB.
const LISTS_MAX_BYTES: usize = 3_000;

pub struct Plan {
    pub queues: Vec<Candidate>,
    /// The names of log groups, besides those of the queues' Lambda consumers.
    pub log_groups: Vec<String>,
    pub tracker: Option<(TrackerKind, Project, SecretChoice)>,
    pub chat: Option<(ChatKind, SecretChoice)>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Value {
    Switch(bool),
    Text(String),
    List(BTreeSet<String>),
}

/// By the template's names. One that keeps its default is left out.
pub type Parameters = BTreeMap<&'static str, Value>;

impl Plan {
    pub fn secrets(&self) -> impl Iterator<Item = &SecretChoice> {
        self.tracker.iter().map(|it| &it.2).chain(self.chat.iter().map(|it| &it.1))
    }

    pub fn secrets_mut(&mut self) -> impl Iterator<Item = &mut SecretChoice> {
        self.tracker.iter_mut().map(|it| &mut it.2).chain(self.chat.iter_mut().map(|it| &mut it.1))
    }

    /// A secret that is not stored yet is left out.
    pub fn parameters(&self) -> Parameters {
        let arn_of = |key: &String| {
            if key.starts_with("arn:") {
                key.clone()
            } else {
                self.arn("kms", &format!("key/{key}"))
            }
        };
        let keys = self.keys().filter(|key| !is_alias(key)).map(arn_of);
        let mut all = Parameters::from([
            ("CreateQueues", Value::Switch(false)),
            // The template's own default is for stacks that have a dashboard already.
            ("Monitoring", Value::Text("lean".to_owned())),
            ("WatchQueues", Value::List(self.queue_arns())),
            ("LogGroups", Value::List(self.log_group_arns())),
            ("OtherKmsKeys", Value::List(keys.collect())),
        ]);
        all.retain(|_, value| !matches!(value, Value::List(items) if items.is_empty()));
        let of_services = self.service_settings().into_iter();
        all.extend(of_services.filter_map(|it| Some((it.parameter?, Value::Text(it.value)))));
        all
    }

    /// Keys that are known only by an alias, which a role's policy cannot name.
    pub fn key_aliases(&self) -> BTreeSet<&String> {
        self.keys().filter(|key| is_alias(key)).collect()
    }

    /// Whether the stack could be deployed with so many queues named one by one.
    pub fn fits_in_lambda(&self) -> bool {
        let lists = [self.queue_arns(), self.log_group_arns()];
        lists.iter().flatten().map(|arn| arn.len() + 1).sum::<usize>() <= LISTS_MAX_BYTES
    }

    /// Reads the services' settings as the functions will.
    pub fn services(&self, aws: &SdkConfig) -> Result<Services, BadSettings> {
        let settings = self.service_settings();
        let lookup =
            |name: &str| Some(settings.iter().find(|it| it.variable == name)?.value.clone());
        Services::read(Settings::new(lookup), aws)
    }

    fn service_settings(&self) -> Vec<Setting> {
        let mut all = Vec::new();
        if let Some((kind, project, secret)) = &self.tracker {
            let (url, project) = project.parameters(*kind);
            all.extend([
                Setting::new("Tracker", "DLO_TRACKER", kind.to_string()),
                Setting::new("TrackerUrl", "DLO_TRACKER_URL", url),
                Setting::new("TrackerProject", "DLO_TRACKER_PROJECT", project),
                Setting::secret(secret, "TrackerSecret", "DLO_TRACKER_SECRET", "DLO_TRACKER_TOKEN"),
            ]);
        }
        if let Some((kind, secret)) = &self.chat {
            all.extend([
                Setting::new("Chat", "DLO_CHAT", kind.to_string()),
                Setting::secret(secret, "ChatSecret", "DLO_CHAT_SECRET", "DLO_CHAT_TOKEN"),
            ]);
        }
        all
    }

    fn queue_arns(&self) -> BTreeSet<String> {
        self.queues.iter().map(|queue| queue.arn.to_string()).collect()
    }

    fn log_group_arns(&self) -> BTreeSet<String> {
        let names = self.queues.iter().flat_map(|queue| &queue.log_groups).chain(&self.log_groups);
        names.map(|name| self.arn("logs", &format!("log-group:{name}:*"))).collect()
    }

    fn keys(&self) -> impl Iterator<Item = &String> {
        let of_secrets = self.secrets().filter_map(|secret| match secret {
            SecretChoice::Existing { key, .. } => key.as_ref(),
            SecretChoice::Typed { .. } => None,
        });
        self.queues.iter().flat_map(|queue| &queue.keys).chain(of_secrets)
    }

    /// In the partition, Region and account of the queues.
    fn arn(&self, service: &str, resource: &str) -> String {
        let queue = self.queues.first().map(|queue| queue.arn.as_str()).unwrap_or_default();
        let (place, _) = queue.rsplit_once(':').unwrap_or_default();
        format!("{}:{resource}", place.replacen(":sqs:", &format!(":{service}:"), 1))
    }
}

fn is_alias(key: &str) -> bool {
    key.contains("alias/")
}

/// One value, under the name that the template has for it and the name that a function has.
struct Setting {
    /// Nothing, for a secret's own value.
    parameter: Option<&'static str>,
    variable: &'static str,
    value: String,
}

impl Setting {
    fn new(parameter: &'static str, variable: &'static str, value: String) -> Self {
        Self { parameter: Some(parameter), variable, value }
    }

    fn secret(
        secret: &SecretChoice,
        parameter: &'static str,
        of_arn: &'static str,
        of_value: &'static str,
    ) -> Self {
        match secret {
            SecretChoice::Existing { arn, .. } => Self::new(parameter, of_arn, arn.clone()),
            SecretChoice::Typed { value, .. } => Self {
                parameter: None,
                variable: of_value,
                value: value.expose_secret().to_owned(),
            },
        }
    }
}
