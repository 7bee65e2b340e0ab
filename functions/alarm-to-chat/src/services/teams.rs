//! Microsoft Teams, through a Workflows webhook.

use async_trait::async_trait;
use dlo_model::{
    Safe,
    document::{Block, Document, Line, Span},
};
use dlo_outbound::{Http, Repeat, Secret, SendError};
use dlo_runtime::Deadline;
use serde_json::{Value, json};

use super::{Service, Thread, service::webhook_url};

/// Teams allows about 28 KB, and drops a larger card after it has answered 202.
const MESSAGE_MAX_BYTES: usize = 20_000;

pub struct Teams(Http);

impl Teams {
    pub fn new(secret: Secret) -> Self {
        Self(Http::new("Teams", secret))
    }
}

#[async_trait]
impl Service for Teams {
    async fn post(
        &self,
        document: &Document,
        _: Option<Thread<'_>>,
        deadline: &Deadline,
    ) -> Result<Option<String>, SendError> {
        let message =
            message(&document.fitted(|it| message(it).to_string().len() <= MESSAGE_MAX_BYTES));
        let request = |client: &reqwest::Client, secret: &_| {
            Ok(client.post(webhook_url(secret)?).json(&message))
        };
        self.0.send(deadline, Repeat::Harmless, request).await.map(|_| None)
    }
}

fn message(document: &Document) -> Value {
    let title = Line::default().strong(document.title.clone());
    let lines = std::iter::once(title).chain(document.blocks.iter().flat_map(lines));
    let card = json!({
        "type": "AdaptiveCard",
        "version": "1.4",
        "msteams": {"width": "Full"},
        "body": lines.map(|it| rich_text(&it)).collect::<Vec<_>>(),
    });
    json!({
        "type": "message",
        "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
    })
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
        // It is still searched for `{{DATE(…)}}` and `<at>`.
        let text = text.as_str().replace("{{", "{\u{2060}{").replace('<', "<\u{2060}");
        style["type"] = "TextRun".into();
        style["text"] = text.into();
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
