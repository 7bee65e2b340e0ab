//! GitHub's and GitLab's Markdown.

use super::{Markup, WORD_JOINER};

pub struct Markdown;

impl Markup for Markdown {
    const BULLET: &str = "- ";

    fn text(text: &str) -> String {
        Self::backslashed(&defuse(text), "\\`*_[]<>&|~$")
    }

    fn strong(text: &str) -> String {
        format!("**{}**", Self::text(text))
    }

    fn code(text: &str) -> String {
        let fence = fence(text, 1);
        let pad = if fence.len() > 1 { " " } else { "" };
        format!("{fence}{pad}{text}{pad}{fence}")
    }

    fn link(text: &str, url: &str) -> String {
        format!("[{}]({url})", Self::text(text))
    }

    /// GitLab runs a line that starts with `/`, and older versions misjudge where a fence ends.
    fn code_block(text: &str) -> String {
        let fence = fence(text, 3);
        let text = format!("\n{text}").replace("\n/", &format!("\n{WORD_JOINER}/"));
        format!("{fence}text{text}\n{fence}")
    }

    fn heading(text: &str) -> String {
        format!("### {}", Self::text(text))
    }
}

/// More backticks than any run inside `text`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A backslash does not stop `@name`, `#1`, `GH-1` or GitLab's `!1` and `%1` from linking.
pub fn defuse(text: &str) -> String {
    ["@", "#", "!", "%", "GH-"]
        .iter()
        .fold(text.to_owned(), |text, mark| text.replace(mark, &format!("{mark}{WORD_JOINER}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{Block, Line};

    #[test]
    fn hostile_text_stays_text() {
        let blocks = [
            Block::Paragraph(Line::new("@ops #1 ![x](u) <b>").code("a`b")),
            Block::Code("/close\n```\n/close".into()),
        ];
        assert_eq!(
            Markdown::blocks(&blocks).replace(WORD_JOINER, "·"),
            "@·ops #·1 !·\\[x\\](u) \\<b\\>`` a`b ``\n\n````text\n·/close\n```\n·/close\n````"
        );
    }
}
