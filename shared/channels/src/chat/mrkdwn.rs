//! A document as Slack's blocks.

use dlo_model::{
    document::{Block, Document, Markup, WORD_JOINER},
    human,
};
use serde_json::{Value, json};

const SECTION_MAX_CHARS: usize = 3_000;
const LINES_PER_SECTION: usize = 6;
const MAX_BLOCKS: usize = 50;

/// `mentions` is markup already.
pub fn message(document: &Document, mentions: Option<&str>) -> Value {
    // A long list is spread over sections, so that it need not be cut.
    let sections = |document: &Document| {
        let split = |block: &Block| match block {
            Block::List(lines) => lines
                .chunks(LINES_PER_SECTION)
                .map(|lines| Mrkdwn::block(&Block::List(lines.to_vec())))
                .collect(),
            other => vec![Mrkdwn::block(other)],
        };
        document.blocks.iter().flat_map(split).collect::<Vec<_>>()
    };
    let document = document.fitted(|document| {
        let fits = |section: &String| human::length(section) <= SECTION_MAX_CHARS;
        sections(document).len() < MAX_BLOCKS && sections(document).iter().all(fits)
    });
    let with_mentions =
        |title: String| mentions.iter().fold(title, |title, it| format!("{title} {it}"));
    let title = with_mentions(Mrkdwn::strong(document.title.as_str()));
    let texts = std::iter::once(title).chain(sections(&document));
    // Without `verbatim`, Slack links mentions and addresses by itself.
    let section = |text| {
        json!({
            "type": "section",
            "text": {"type": "mrkdwn", "text": text, "verbatim": true},
        })
    };
    json!({
        "text": with_mentions(Mrkdwn::text(document.title.as_str())),
        "blocks": texts.map(section).collect::<Vec<_>>(),
        "unfurl_links": false,
        "unfurl_media": false,
    })
}

struct Mrkdwn;

impl Markup for Mrkdwn {
    const BULLET: &str = "• ";

    /// Slack has no escape for its style marks, but ignores one that has no word boundary.
    fn text(text: &str) -> String {
        let fence_in =
            |text: String, mark| text.replace(mark, &format!("{WORD_JOINER}{mark}{WORD_JOINER}"));
        ['*', '_', '~']
            .into_iter()
            .fold(escape(text), fence_in)
            .replace('@', &format!("@{WORD_JOINER}"))
    }

    fn strong(text: &str) -> String {
        format!("*{}*", Self::text(text))
    }

    fn code(text: &str) -> String {
        format!("`{}`", escape(text))
    }

    fn link(text: &str, url: &str) -> String {
        format!("<{}|{}>", escape(url), escape(text))
    }

    fn code_block(text: &str) -> String {
        format!("```\n{}\n```", escape(text))
    }
}

/// Nothing escapes a backtick, so it becomes a look-alike.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "ˋ")
}
