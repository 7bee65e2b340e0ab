//! Discord, through a channel's webhook.

use async_trait::async_trait;
use dlo_model::{
    document::{Document, Markup, WORD_JOINER},
    human,
};
use dlo_outbound::{Http, Repeat, Secret, SendError};
use dlo_runtime::Deadline;
use serde_json::json;

use super::{Service, Thread, service::webhook_url};

const TITLE_MAX_CHARS: usize = 256;
const DESCRIPTION_MAX_CHARS: usize = 4_096;

pub struct Discord(Http);

impl Discord {
    pub fn new(secret: Secret) -> Self {
        Self(Http::new("Discord", secret))
    }
}

#[async_trait]
impl Service for Discord {
    async fn post(
        &self,
        document: &Document,
        _: Option<Thread<'_>>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let fitted = document
            .fitted(|it| human::length(&Markdown::blocks(&it.blocks)) <= DESCRIPTION_MAX_CHARS);
        let title = human::clip(&Markdown::text(document.title.as_str()), TITLE_MAX_CHARS);
        let message = json!({
            "embeds": [{"title": title, "description": Markdown::blocks(&fitted.blocks)}],
            // By default a webhook pings the users that it mentions.
            "allowed_mentions": {"parse": []},
        });
        // Without `wait`, a message that was not saved gives no error.
        let request = |client: &reqwest::Client, secret: &_| {
            Ok(client.post(webhook_url(secret)?).query(&[("wait", "true")]).json(&message))
        };
        self.0.send(deadline, Repeat::Harmless, request).await.map(|_| None)
    }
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
