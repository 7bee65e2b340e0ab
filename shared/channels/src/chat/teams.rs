//! Microsoft Teams, through a Workflows webhook.

use async_trait::async_trait;
use dlo_model::{
    Safe,
    document::{Block, Document, Line, Span},
    human,
    ledger::Mention,
};
use dlo_outbound::{Checkup, Http, Repeat, SendError};
use dlo_runtime::Deadline;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{
    Message, Service,
    service::{Vendor, mention_line, webhook_url},
};

pub const VENDOR: Vendor =
    Vendor { name: "teams", connect: |secret, _| Box::new(Teams(Http::new("Teams", secret))) };

/// Teams allows about 28 KB, and drops a larger card after it has answered 202.
const MESSAGE_MAX_BYTES: usize = 20_000;
/// It puts any more into a menu.
const MAX_BUTTONS: usize = 6;
const BUTTON_MAX_CHARS: usize = 40;
/// On a plan that is not premium, a flow is switched off after 90 days with no trigger.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_hours(60 * 24);
/// Those of the Office 365 connectors, and of the first Workflows.
const RETIRED_HOSTS: [&str; 2] = ["webhook.office.com", "logic.azure.com"];

struct Teams(Http);

#[async_trait]
impl Service for Teams {
    fn name(&self) -> &'static str {
        "Teams"
    }

    fn mention(&self, mention: &Mention) -> Result<String, &'static str> {
        let is_object_id = |id: &str| id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        match mention {
            Mention::Id(id) if id.contains('@') || is_object_id(id) => Ok(format!("<at>{id}</at>")),
            _ => Err(
                "a list of people's sign-in addresses, since a Teams webhook can mention no group",
            ),
        }
    }

    fn longest_silence(&self) -> Option<SignedDuration> {
        Some(LONGEST_SILENCE)
    }

    async fn post(
        &self,
        Message { document, mentions, .. }: Message<'_>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let fits =
            |it: &Document| self.message(it, mentions).to_string().len() <= MESSAGE_MAX_BYTES;
        let message = self.message(&document.fitted(fits), mentions);
        let request = |client: &reqwest::Client, secret: &_| {
            Ok(client.post(webhook_url(secret)?).json(&message))
        };
        self.0.send(deadline, Repeat::Harmless, request).await.map(|_| None)
    }

    /// Any request would run the flow, so only the address is looked at.
    async fn check(&self, checkup: &mut Checkup, deadline: &Deadline) -> Result<(), SendError> {
        let url = webhook_url(&self.0.credential(deadline).await?)?;
        let host = url.host_str().unwrap_or_default();
        let fix = "store the whole URL of a Workflow that anyone may trigger";
        if let Some(retired) = RETIRED_HOSTS.iter().find(|retired| host.ends_with(*retired)) {
            checkup.add("wrong_setting", format!("webhooks at {retired} are switched off"), fix);
        } else if url.query_pairs().all(|(name, _)| name != "sig") {
            checkup.add("secret_refused", "the URL has no signature, `sig=`", fix);
        } else {
            checkup.confirm("the secret has the form of a Workflow's URL");
        }
        checkup.cannot_verify("that the flow is on, and where it posts; run `dlo drill`");
        Ok(())
    }
}

impl Teams {
    fn message(&self, document: &Document, mentions: &[Mention]) -> Value {
        let title = Line::default().strong(document.title.clone());
        let lines = std::iter::once(title).chain(document.blocks.iter().flat_map(lines));
        let mut card = json!({
            "type": "AdaptiveCard",
            "version": "1.4",
            "msteams": {"width": "Full"},
            "actions": buttons(document),
        });
        let mut body: Vec<_> = lines.map(|it| rich_text(&it)).collect();
        // Only a text block can hold a mention, and only one that the card also lists.
        if let Some(line) = mention_line(self, mentions) {
            body.insert(1, json!({"type": "TextBlock", "text": line, "wrap": true}));
            card["msteams"]["entities"] =
                mentions.iter().filter_map(|it| self.entity(it)).collect();
        }
        card["body"] = body.into();
        json!({
            "type": "message",
            "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
        })
    }

    fn entity(&self, mention: &Mention) -> Option<Value> {
        let (text, id) = (self.mention(mention).ok()?, mention.to_string());
        Some(json!({"type": "mention", "text": text, "mentioned": {"id": id, "name": id}}))
    }
}

/// Links inside text have stopped working in some clients before, and buttons have not.
fn buttons(document: &Document) -> Vec<Value> {
    let links = document.links().into_iter().take(MAX_BUTTONS);
    let buttons = links.map(|(text, link)| {
        let title = human::clip(&inert(&text), BUTTON_MAX_CHARS);
        json!({"type": "Action.OpenUrl", "title": title, "url": link.as_str()})
    });
    buttons.collect()
}

/// Even plain text is searched for `{{DATE(…)}}` and `<at>`.
fn inert(text: &Safe) -> String {
    text.as_str().replace("{{", "{\u{2060}{").replace('<', "<\u{2060}")
}

fn lines(block: &Block) -> Vec<Line> {
    match block {
        Block::Heading(heading) => vec![Line::default().strong(*heading)],
        Block::Paragraph(line) => vec![line.clone()],
        Block::List(lines) => lines.iter().map(|line| Line::new("• ").then(line.clone())).collect(),
        Block::Facts(facts) => facts.iter().map(Line::of_fact).collect(),
        Block::Code(code) => vec![Line::default().code(code.clone())],
    }
}

/// A text run, unlike a text block, is not read as Markdown.
fn rich_text(line: &Line) -> Value {
    let text_run = |text: &Safe, mut style: Value| {
        style["type"] = "TextRun".into();
        style["text"] = inert(text).into();
        style
    };
    let span = |span: &Span| match span {
        Span::Text(text) => text_run(text, json!({})),
        Span::Strong(text) => text_run(text, json!({"weight": "Bolder"})),
        Span::Code(text) => text_run(text, json!({"fontType": "Monospace"})),
        Span::Link(text, link) => text_run(
            text,
            json!({
                "color": "Accent",
                "selectAction": {"type": "Action.OpenUrl", "url": link.as_str()},
            }),
        ),
    };
    json!({
        "type": "RichTextBlock",
        "spacing": "Small",
        "inlines": line.0.iter().map(span).collect::<Vec<_>>(),
    })
}
