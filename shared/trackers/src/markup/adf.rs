//! Atlassian Document Format, for Jira Cloud. Text is never parsed there, so none is escaped.

use dlo_model::document::{Block, Document, Line, Span};
use serde_json::{Value, json};

use crate::Body;

/// The most of `document` whose JSON fits in `max_bytes`.
pub fn render(document: &Document, max_bytes: usize) -> Body {
    let body = |it: &Document| Body::of_nodes(it.blocks.iter().map(block).collect());
    body(&document.fitted(|it| body(it).adf().to_string().len() <= max_bytes))
}

fn block(block: &Block) -> Value {
    match block {
        Block::Heading(heading) => {
            json!({
                "type": "heading",
                "attrs": {"level": 3},
                "content": Vec::from_iter(text(heading, None)),
            })
        }
        Block::Paragraph(line) => paragraph(line),
        Block::List(lines) => list(lines.iter().map(paragraph)),
        Block::Facts(facts) => list(facts.iter().map(|fact| paragraph(&Line::of_fact(fact)))),
        Block::Code(code) => {
            json!({"type": "codeBlock", "content": Vec::from_iter(text(code.as_str(), None))})
        }
    }
}

fn list(paragraphs: impl Iterator<Item = Value>) -> Value {
    let items: Vec<_> = paragraphs.map(|it| json!({"type": "listItem", "content": [it]})).collect();
    json!({"type": "bulletList", "content": items})
}

fn paragraph(line: &Line) -> Value {
    let span = |span: &Span| match span {
        Span::Text(it) => text(it.as_str(), None),
        Span::Strong(it) => text(it.as_str(), Some(json!({"type": "strong"}))),
        Span::Code(it) => text(it.as_str(), Some(json!({"type": "code"}))),
        Span::Link(it, link) => {
            text(it.as_str(), Some(json!({"type": "link", "attrs": {"href": link.as_str()}})))
        }
    };
    json!({"type": "paragraph", "content": line.0.iter().filter_map(span).collect::<Vec<_>>()})
}

/// An empty text node is invalid.
fn text(text: &str, mark: Option<Value>) -> Option<Value> {
    let mut node = json!({"type": "text", "text": text});
    if let Some(mark) = mark {
        node["marks"] = json!([mark]);
    }
    (!text.is_empty()).then_some(node)
}
