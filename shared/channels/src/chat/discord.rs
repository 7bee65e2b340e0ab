//! Discord, through a channel's webhook.

use async_trait::async_trait;
use dlo_model::{
    document::{Markup, WORD_JOINER},
    human,
    ledger::Mention,
};
use dlo_outbound::{Checkup, Http, Repeat, SendError};
use dlo_runtime::Deadline;
use reqwest::Client;
use serde_json::{Value, json};

use super::{
    Message, Service,
    service::{Vendor, mention_line, webhook_url},
};

pub const VENDOR: Vendor = Vendor {
    name: "discord",
    connect: |secret, _| Box::new(Discord(Http::new("Discord", secret))),
};

const TITLE_MAX_CHARS: usize = 256;
const DESCRIPTION_MAX_CHARS: usize = 4_096;

struct Discord(Http);

#[async_trait]
impl Service for Discord {
    fn name(&self) -> &'static str {
        "Discord"
    }

    fn mention(&self, mention: &Mention) -> Result<String, &'static str> {
        match mention {
            Mention::Here => Ok("@here".to_owned()),
            Mention::Everyone => Ok("@everyone".to_owned()),
            Mention::Id(id) if id.parse::<u64>().is_ok() => Ok(format!("<@{id}>")),
            Mention::Group(id) if id.parse::<u64>().is_ok() => Ok(format!("<@&{id}>")),
            _ => Err("a list of Discord ids, which are numbers, with `group:` before a role's"),
        }
    }

    async fn post(
        &self,
        Message { document, mentions, .. }: Message<'_>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let fitted = document
            .fitted(|it| human::length(&Markdown::blocks(&it.blocks)) <= DESCRIPTION_MAX_CHARS);
        let title = human::clip(&Markdown::text(document.title.as_str()), TITLE_MAX_CHARS);
        let mut message = json!({
            "embeds": [{"title": title, "description": Markdown::blocks(&fitted.blocks)}],
            "allowed_mentions": allowed(mentions),
        });
        // A mention inside an embed notifies nobody.
        if let Some(line) = mention_line(self, mentions) {
            message["content"] = line.into();
        }
        // Without `wait`, a message that was not saved gives no error.
        let request = |client: &Client, secret: &_| {
            Ok(client.post(webhook_url(secret)?).query(&[("wait", "true")]).json(&message))
        };
        self.0.send(deadline, Repeat::Harmless, request).await.map(|_| None)
    }

    async fn check(&self, checkup: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        let request = |client: &Client, secret: &_| Ok(client.get(webhook_url(secret)?));
        match self.0.send(deadline, Repeat::Harmless, request).await {
            Err(error) if error.has_status(&[404]) => {
                let problem = "the webhook or its channel has been deleted";
                checkup.add("no_channel", problem, "store the URL of a new one in the secret");
            }
            described => {
                let webhook: Value = described?.json()?;
                let channel = webhook["channel_id"].as_str().unwrap_or_default();
                checkup.confirm(format!("the webhook exists, in channel {channel}"));
            }
        }
        Ok(())
    }
}

/// By default a webhook notifies every user that it mentions. This allows only those of the rules.
fn allowed(mentions: &[Mention]) -> Value {
    let (mut parse, mut users, mut roles) = (None, Vec::new(), Vec::new());
    for mention in mentions {
        match mention {
            Mention::Here | Mention::Everyone => parse = Some("everyone"),
            Mention::Id(id) => users.push(id),
            Mention::Group(id) => roles.push(id),
        }
    }
    let mut allowed = json!({"parse": Vec::from_iter(parse)});
    for (name, ids) in [("users", users), ("roles", roles)] {
        if !ids.is_empty() {
            allowed[name] = json!(ids);
        }
    }
    allowed
}

struct Markdown;

impl Markup for Markdown {
    const BULLET: &str = "- ";

    fn text(text: &str) -> String {
        Self::backslashed(text, "\\`*_[]<>|~#").replace('@', &format!("@{WORD_JOINER}"))
    }

    fn strong(text: &str) -> String {
        format!("**{}**", Self::text(text))
    }

    fn code(text: &str) -> String {
        format!("`{}`", without_backticks(text))
    }

    /// A backslash shows inside a link's text, so brackets become parentheses.
    fn link(text: &str, url: &str) -> String {
        // It makes no link of text that is itself an address.
        if text.contains("://") {
            return format!("<{url}>");
        }
        format!(
            "[{}]({url})",
            without_backticks(text).replace(['[', '<'], "(").replace([']', '>'], ")")
        )
    }

    fn code_block(text: &str) -> String {
        format!("```\n{}\n```", without_backticks(text))
    }
}

/// Nothing escapes a backtick inside code, so it becomes a look-alike.
fn without_backticks(text: &str) -> String {
    text.replace('`', "ˋ")
}
