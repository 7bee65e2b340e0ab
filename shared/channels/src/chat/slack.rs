//! Slack: through an incoming webhook, or as a bot with a thread for each incident.

use async_trait::async_trait;
use dlo_model::{human, ledger::Mention};
use dlo_outbound::{Checkup, Credential, Http, Recovery, Repeat, Reply, Secret, SendError};
use dlo_runtime::Deadline;
use reqwest::Client;
use serde_json::{Value, json};
use tracing::warn;

use super::{
    Message, Service, Thread, mrkdwn,
    service::{Bot, Vendor, mention_line, webhook_url},
};

pub const VENDOR: Vendor =
    Vendor { name: "slack", connect: |secret, bot| Box::new(Slack::new(secret, bot)) };

struct Slack {
    http: Http,
    bot: Bot,
}

#[async_trait]
impl Service for Slack {
    fn name(&self) -> &'static str {
        "Slack"
    }

    fn mention(&self, mention: &Mention) -> Result<String, &'static str> {
        let id = match mention {
            Mention::Here => return Ok("<!here>".to_owned()),
            Mention::Everyone => return Ok("<!channel>".to_owned()),
            Mention::Id(id) | Mention::Group(id) => id,
        };
        // A handle such as `sre1` or `support` starts as an id does.
        let is_capitals = *id == id.to_ascii_uppercase();
        let signs = [is_capitals, id.len() >= 9, id.contains(|c: char| c.is_ascii_digit())];
        let is_id = id.chars().all(|c| c.is_ascii_alphanumeric())
            && signs.into_iter().filter(|sign| *sign).count() >= 2;
        let id = id.to_ascii_uppercase();
        match id.chars().next() {
            Some('U' | 'W') if is_id => Ok(format!("<@{id}>")),
            Some('S') if is_id => Ok(format!("<!subteam^{id}>")),
            _ => {
                Err("a list of Slack ids, such as U04AB12CD for a member or S04AB12CD for a group")
            }
        }
    }

    async fn post(
        &self,
        Message { document, thread, mentions }: Message<'_>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let message = mrkdwn::message(document, mention_line(self, mentions).as_deref());
        let reply = match self.send(&message, thread, deadline).await {
            // A thread can be locked or deleted, and a channel can forbid threads altogether.
            Err(error) if thread.is_some() && error.recovery == Recovery::GiveUp => {
                warn!(%error, "posting to the channel, and not to the incident's thread");
                self.send(&message, None, deadline).await?
            }
            reply => reply?,
        };
        Ok(reply.json::<Value>().ok().and_then(|it| Some(it["ts"].as_str()?.to_owned())))
    }

    async fn check(&self, checkup: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        let secret = self.http.credential(deadline).await?;
        if bot_token(&secret).is_some() {
            self.check_bot(self.channel(&secret)?, checkup, deadline).await
        } else {
            self.check_webhook(checkup, deadline).await
        }
    }
}

impl Slack {
    fn new(secret: Secret, bot: Bot) -> Self {
        Self { http: Http::new("Slack", secret).checking(refusal), bot }
    }

    async fn send(
        &self,
        message: &Value,
        thread: Option<Thread<'_>>,
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let request = |client: &Client, secret: &Credential| {
            let Some(token) = bot_token(secret) else {
                return Ok(client.post(webhook_url(secret)?).json(message));
            };
            let mut message = message.clone();
            message["channel"] = self.channel(secret)?.into();
            if let Some(Thread { id, is_urgent }) = thread {
                message["thread_ts"] = id.into();
                message["reply_broadcast"] = is_urgent.into();
            }
            Ok(client.post(self.url("chat.postMessage")).bearer_auth(token).json(&message))
        };
        self.http.send(deadline, Repeat::Harmless, request).await
    }

    fn url(&self, method: &str) -> String {
        format!("{}/{method}", self.bot.api.as_deref().unwrap_or("https://slack.com/api"))
    }

    fn channel<'c>(&'c self, secret: &'c Credential) -> Result<&'c str, SendError> {
        let reason = "a Slack bot needs a channel: add `channel` to its secret";
        let channel = secret.field("channel").or(self.bot.channel.as_deref());
        channel.ok_or_else(|| SendError::new(reason, Recovery::GiveUp))
    }

    /// A message with nothing in it cannot be posted, and only a live webhook says so.
    async fn check_webhook(
        &self,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        match self.send(&json!({}), None, deadline).await {
            Err(error) if error.has_status(&[400]) => checkup.confirm("the webhook exists"),
            Err(error) if error.reason.contains("channel_") => {
                checkup.add("no_channel", error.reason, "add a webhook for another channel");
            }
            Err(error) => return Err(error),
            Ok(_) => {}
        }
        checkup.cannot_verify("which channel it posts to, and that it may; run `dlo drill`");
        Ok(())
    }

    async fn check_bot(
        &self,
        channel: &str,
        checkup: &mut Checkup,
        deadline: &Deadline,
    ) -> Result<(), SendError> {
        let signed_in = self.ask("auth.test", &[], deadline).await?;
        checkup.confirm("the token is accepted");
        let scopes = signed_in.header_list("x-oauth-scopes").unwrap_or_default();
        if !scopes.contains(&"chat:write") {
            let fix = "add it to the app's bot token scopes, and install the app again";
            checkup.add("missing_scope", "the bot lacks the scope chat:write", fix);
        }
        // A message may name its channel, but a look at one takes the id.
        if !channel.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit()) {
            checkup.cannot_verify(format!("the channel {channel}, which is not given by its id"));
            return Ok(());
        }
        let invite = "give the id of a channel that is in use, and /invite the bot to it";
        match self.ask("conversations.info", &[("channel", channel)], deadline).await {
            Ok(reply) => {
                let found = &reply.json::<Value>()?["channel"];
                let is_open = found["is_private"] == false && scopes.contains(&"chat:write.public");
                if found["is_archived"] == true {
                    checkup.add("no_channel", format!("channel {channel} is archived"), invite);
                } else if found["is_member"] == true || is_open {
                    checkup.confirm(format!("the bot may post in channel {channel}"));
                } else {
                    checkup.add(
                        "no_channel",
                        format!("the bot is not in channel {channel}"),
                        invite,
                    );
                }
            }
            Err(error) if error.reason.ends_with("channel_not_found") => {
                checkup.add("no_channel", format!("the bot can see no channel {channel}"), invite);
            }
            Err(error) if error.reason.ends_with("missing_scope") => {
                checkup
                    .cannot_verify(format!("channel {channel}, without the scope channels:read"));
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn ask(
        &self,
        method: &str,
        query: &[(&str, &str)],
        deadline: &Deadline,
    ) -> Result<Reply, SendError> {
        let request = |client: &Client, secret: &Credential| {
            Ok(client.get(self.url(method)).bearer_auth(secret.value("token")?).query(query))
        };
        self.http.send(deadline, Repeat::Harmless, request).await
    }
}

fn bot_token(secret: &Credential) -> Option<&str> {
    secret.value("token").ok().filter(|token| token.starts_with("xox"))
}

/// A webhook answers `ok`. The API answers 200 even when it fails.
fn refusal(reply: &Reply) -> Option<SendError> {
    let json: Value = reply.json().unwrap_or_default();
    if !reply.status.is_success() || reply.body.trim() == "ok" || json["ok"] == true {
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
    Some(SendError::new(format!("Slack refused: {}", human::clip(error, 100)), recovery))
}
