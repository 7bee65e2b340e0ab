//! Tokens and webhook URLs, from Secrets Manager or, in local runs, from a variable.

use std::{collections::BTreeMap, str::FromStr, sync::Arc};

use aws_config::SdkConfig;
use dlo_model::{MINUTE, Moment};
use dlo_runtime::{Deadline, Settings, aws::AwsError};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{Recovery, SendError};

const CACHE_MINUTES: i32 = 5;
/// Shorter pieces of a secret are words such as `https`, and give nothing away.
const SCRUBBED_LEAST_CHARS: usize = 6;

/// A secret's value: one string, or a JSON object of them, as the console saves it.
#[derive(Debug, Clone)]
pub struct Credential(Arc<BTreeMap<String, SecretString>>);

impl Credential {
    pub fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim();
        let entry = |(name, value): (String, Value)| {
            let value =
                value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
            (plain_name(&name), value.into())
        };
        Self(Arc::new(match serde_json::from_str(text) {
            Ok(Value::Object(fields)) => fields.into_iter().map(entry).collect(),
            Ok(Value::String(quoted)) => [(String::new(), quoted.trim().into())].into(),
            _ => [(String::new(), text.into())].into(),
        }))
    }

    /// The field `name`, however it is capitalised or joined.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.0.get(&plain_name(name)).map(ExposeSecret::expose_secret)
    }

    /// The field `name`, or the only value there is.
    pub fn value(&self, name: &str) -> Result<&str, SendError> {
        let only = self.0.values().next().filter(|_| self.0.len() == 1);
        self.field(name).or(only.map(ExposeSecret::expose_secret)).ok_or_else(|| {
            let reason = format!(
                "the secret has no `{name}`; store the value alone, or as JSON under that key"
            );
            SendError::new(reason, Recovery::GiveUp)
        })
    }

    /// `text` without any part of this secret.
    pub fn scrub(&self, text: &str) -> String {
        let values = self.0.values().map(ExposeSecret::expose_secret);
        let pieces = values.clone().flat_map(|value| value.split(['/', '?', '&', '=', '\n']));
        let pieces = pieces.filter(|piece| piece.len() >= SCRUBBED_LEAST_CHARS);
        (values.filter(|value| !value.is_empty()).chain(pieces))
            .fold(text.to_owned(), |text, piece| text.replace(piece, "[secret]"))
    }
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|it| it.0.iter().map(|(name, value)| (name, value.expose_secret())));
        ours.eq(theirs)
    }
}

fn plain_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
}

#[derive(Debug, Clone)]
pub enum SecretSource {
    Given(Credential),
    Managed { variable: &'static str, id: SecretString },
}

impl SecretSource {
    /// Reads `managed`, a Secrets Manager id, or else `local`, the secret itself.
    pub fn read(settings: &mut Settings<'_>, managed: &'static str, local: &str) -> Option<Self> {
        if let Some(text) = settings.text(local).filter(|_| settings.text(managed).is_none()) {
            return Some(Self::Given(Credential::new(&text)));
        }
        let what = format!(
            "the name or ARN of a secret in Secrets Manager (or, for local runs, `{local}`)"
        );
        Some(settings.required::<SecretId>(managed, &what)?.named_by(managed))
    }
}

pub struct SecretId(SecretString);

impl SecretId {
    pub fn named_by(self, variable: &'static str) -> SecretSource {
        SecretSource::Managed { variable, id: self.0 }
    }
}

impl FromStr for SecretId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "/_+=.@-!:".contains(c);
        let is_the_secret = text.contains("://")
            || ["ghp_", "github_pat_", "glpat-", "xoxb-"].iter().any(|it| text.starts_with(it));
        if text.chars().all(allowed) && !is_the_secret {
            Ok(Self(text.into()))
        } else {
            Err("the name or ARN of a secret in Secrets Manager, not the secret itself")
        }
    }
}

pub struct Secret {
    source: SecretSource,
    client: aws_sdk_secretsmanager::Client,
    cached: Mutex<Option<(Timestamp, Credential)>>,
}

impl Secret {
    pub fn new(source: SecretSource, aws: &SdkConfig) -> Self {
        Self { source, client: aws_sdk_secretsmanager::Client::new(aws), cached: Mutex::default() }
    }

    pub async fn current(&self, deadline: &Deadline) -> Result<Credential, SendError> {
        let cached = self.cached.lock().await.clone();
        match cached {
            Some((until, credential)) if deadline.now() < until => Ok(credential),
            _ => self.reload(deadline).await,
        }
    }

    pub(crate) async fn reload(&self, deadline: &Deadline) -> Result<Credential, SendError> {
        let (variable, id) = match &self.source {
            SecretSource::Given(credential) => return Ok(credential.clone()),
            SecretSource::Managed { variable, id } => (variable, id.expose_secret()),
        };
        // Only the code: the message quotes the id, which may be a secret put in the wrong place.
        let unreadable = |code: &str| {
            let reason = format!("the secret that `{variable}` names could not be read ({code})");
            SendError::new(reason, Recovery::Retry { after: None })
        };
        let reply = deadline.limit(self.client.get_secret_value().secret_id(id).send()).await;
        let reply = (reply.map_err(|_| unreadable("out of time"))?).map_err(|error| {
            unreadable(&AwsError::of("secretsmanager:GetSecretValue")(error).code)
        })?;
        let credential =
            Credential::new(reply.secret_string().ok_or_else(|| unreadable("it is not text"))?);
        *self.cached.lock().await =
            Some((deadline.now().plus(MINUTE * CACHE_MINUTES), credential.clone()));
        Ok(credential)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_read_as_people_save_it() {
        for text in [
            "t0ken",
            "\u{feff} t0ken\r\n",
            r#""t0ken""#,
            r#"{"github": "t0ken "}"#,
            r#"{"Token": "t0ken", "note": "rotates monthly"}"#,
        ] {
            assert_eq!(Credential::new(text).value("token").unwrap(), "t0ken", "{text}");
        }
        let ambiguous = Credential::new(r#"{"a": "1", "b": "2"}"#);
        assert!(ambiguous.value("token").unwrap_err().reason.contains("no `token`"));
    }

    #[test]
    fn no_part_of_a_webhook_survives_scrubbing() {
        let webhook =
            Credential::new("https://hooks.test/services/T0AAAAA/s3cr3tvalue?sig=abcdef12");
        let scrubbed = webhook.scrub(r"Cannot POST \/services\/T0AAAAA\/s3cr3tvalue (abcdef12)");
        assert_eq!(scrubbed, r"Cannot POST \/[secret]\/[secret]\/[secret] ([secret])");
    }
}
