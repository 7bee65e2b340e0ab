//! What every chat service does.

use async_trait::async_trait;
use dlo_model::document::Document;
use dlo_outbound::{Credential, Recovery, SendError};
use dlo_runtime::{Deadline, WebUrl};
use reqwest::Url;

#[derive(Debug, Clone, Copy)]
pub struct Thread<'a> {
    pub id: &'a str,
    /// The reply should show in the channel too.
    pub is_urgent: bool,
}

#[async_trait]
pub trait Service: Send + Sync {
    /// Returns the id under which to reply, on a service that has threads.
    async fn post(
        &self,
        document: &Document,
        thread: Option<Thread<'_>>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError>;
}

pub(super) fn webhook_url(credential: &Credential) -> Result<Url, SendError> {
    let wrong = |expected| {
        SendError::new(format!("the chat secret should be {expected}"), Recovery::GiveUp)
    };
    credential.value("webhook_url")?.parse().map(|WebUrl(url)| url).map_err(wrong)
}
