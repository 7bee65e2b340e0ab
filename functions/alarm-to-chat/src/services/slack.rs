//! Slack: through an incoming webhook, or as a bot with a thread for each incident.

use async_trait::async_trait;
use dlo_model::{document::Document, human};
use dlo_outbound::{Credential, Http, Recovery, Repeat, Reply, Secret, SendError};
use dlo_runtime::{Deadline, Settings, WebUrl};
use reqwest::{Client, RequestBuilder};
use serde_json::Value;

use super::{Service, Thread, mrkdwn, service::webhook_url};

#[derive(Clone)]
pub struct Bot {
    api: String,
    /// For a secret that names none.
    channel: Option<String>,
}

impl Bot {
    pub fn read(settings: &mut Settings<'_>) -> Self {
        let api = settings.optional("DLO_CHAT_API_URL").map(|WebUrl(url)| url.to_string());
        let api =
            api.as_deref().unwrap_or("https://slack.com/api").trim_end_matches('/').to_owned();
        Self { api, channel: settings.text("DLO_CHAT_CHANNEL") }
    }

    fn request(
        &self,
        client: &Client,
        secret: &Credential,
        token: &str,
        mut message: Value,
        thread: Option<Thread<'_>>,
    ) -> Result<RequestBuilder, SendError> {
        let missing = || {
            SendError::new(
                "a Slack bot needs a channel: add `channel` to its secret",
                Recovery::GiveUp,
            )
        };
        message["channel"] =
            secret.field("channel").or(self.channel.as_deref()).ok_or_else(missing)?.into();
        if let Some(Thread { id, is_urgent }) = thread {
            message["thread_ts"] = id.into();
            message["reply_broadcast"] = is_urgent.into();
        }
        Ok(client.post(format!("{}/chat.postMessage", self.api)).bearer_auth(token).json(&message))
    }
}

pub struct Slack {
    http: Http,
    bot: Bot,
}

impl Slack {
    pub fn new(secret: Secret, bot: Bot) -> Self {
        Self { http: Http::new("Slack", secret).checking(refusal), bot }
    }
}

#[async_trait]
impl Service for Slack {
    async fn post(
        &self,
        document: &Document,
        thread: Option<Thread<'_>>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let message = mrkdwn::message(document);
        let request = |client: &Client, secret: &Credential| match secret
            .value("token")
            .ok()
            .filter(|it| it.starts_with("xox"))
        {
            Some(token) => self.bot.request(client, secret, token, message.clone(), thread),
            None => Ok(client.post(webhook_url(secret)?).json(&message)),
        };
        let reply = self.http.send(deadline, Repeat::Harmless, request).await?;
        Ok(reply.json::<Value>().ok().and_then(|it| Some(it["ts"].as_str()?.to_owned())))
    }
}

/// A webhook answers `ok`. The API answers 200 even when it fails.
fn refusal(reply: &Reply) -> Option<SendError> {
    let json: Value = reply.json().unwrap_or_default();
    if reply.body.trim() == "ok" || json["ok"] == true {
        return None;
    }
    let Some(error) = json["error"].as_str() else {
        return Some(SendError::new(
            "Slack did not answer `ok`; is the URL an incoming webhook?",
            Recovery::GiveUp,
        ));
    };
    let recovery = match error {
        "invalid_auth" | "token_revoked" | "token_expired" | "account_inactive"
        | "channel_not_found" => Recovery::RefreshSecret,
        "ratelimited" | "rate_limited" | "service_unavailable" | "internal_error" => {
            Recovery::Retry { after: None }
        }
        _ => Recovery::GiveUp,
    };
    Some(SendError::new(
        format!("Slack refused the message: {}", human::clip(error, 100)),
        recovery,
    ))
}
