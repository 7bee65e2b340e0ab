//! What every chat service does.

use async_trait::async_trait;
use dlo_model::{document::Document, ledger::Mention};
use dlo_outbound::{Checkup, Credential, Recovery, Secret, SendError};
use dlo_runtime::{Deadline, WebUrl};
use jiff::SignedDuration;
use reqwest::Url;

/// All that the settings know of one service.
pub struct Vendor {
    /// What `DLO_CHAT` says.
    pub name: &'static str,
    pub connect: fn(Secret, Bot) -> Box<dyn Service>,
}

/// For a service that takes a bot's token as well as a webhook.
#[derive(Clone)]
pub struct Bot {
    /// With no `/` at its end.
    pub api: Option<String>,
    /// For a secret that names none.
    pub channel: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Message<'a> {
    pub document: &'a Document,
    pub thread: Option<Thread<'a>>,
    /// They are apart from the document, in which nothing can mention anyone.
    pub mentions: &'a [Mention],
}

impl<'a> Message<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, thread: None, mentions: &[] }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Thread<'a> {
    pub id: &'a str,
    /// The reply should show in the channel too.
    pub is_urgent: bool,
}

#[async_trait]
pub trait Service: Send + Sync {
    fn name(&self) -> &'static str;

    /// The service's markup for a mention. The error says what the service can mention.
    fn mention(&self, mention: &Mention) -> Result<String, &'static str>;

    /// How long a channel may go without a post, on a service that switches idle ones off.
    fn longest_silence(&self) -> Option<SignedDuration> {
        None
    }

    /// Returns the id under which to reply, on a service that has threads.
    async fn post(
        &self,
        message: Message<'_>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError>;

    /// Nothing appears in the channel.
    async fn check(&self, checkup: &mut Checkup, deadline: &Deadline) -> Result<(), SendError>;
}

/// Nothing, if there is nobody to mention.
pub(super) fn mention_line(service: &impl Service, mentions: &[Mention]) -> Option<String> {
    let written: Vec<_> = mentions.iter().filter_map(|it| service.mention(it).ok()).collect();
    (!written.is_empty()).then(|| written.join(" "))
}

pub(super) fn webhook_url(credential: &Credential) -> Result<Url, SendError> {
    let wrong = |expected| {
        SendError::new(format!("the chat secret should be {expected}"), Recovery::GiveUp)
    };
    credential.value("webhook_url")?.parse().map(|WebUrl(url)| url).map_err(wrong)
}
