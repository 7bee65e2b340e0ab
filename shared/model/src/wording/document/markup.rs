//! Rendering a document in a text markup, given how that markup escapes each kind of span.

use super::{Block, Line, Span};

/// Invisible. It breaks up `@name` or `#1` where a markup has no escape for them.
pub const WORD_JOINER: char = '\u{2060}';

pub trait Markup {
    const BULLET: &str;

    fn text(text: &str) -> String;
    fn strong(text: &str) -> String;
    fn code(text: &str) -> String;
    fn link(text: &str, url: &str) -> String;
    fn code_block(text: &str) -> String;

    fn heading(text: &str) -> String {
        Self::strong(text)
    }

    /// `text` with a backslash before each of `marks`.
    fn backslashed(text: &str, marks: &str) -> String {
        text.chars()
            .flat_map(|c| marks.contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    }

    fn line(line: &Line) -> String {
        let span = |span: &Span| match span {
            Span::Text(text) => Self::text(text.as_str()),
            Span::Strong(text) => Self::strong(text.as_str()),
            Span::Code(text) if text.as_str().is_empty() => String::new(),
            Span::Code(text) => Self::code(text.as_str()),
            Span::Link(text, link) => Self::link(text.as_str(), link.as_str()),
        };
        line.0.iter().map(span).collect()
    }

    fn block(block: &Block) -> String {
        let item = |line: &Line| format!("{}{}", Self::BULLET, Self::line(line));
        match block {
            Block::Heading(text) => Self::heading(text),
            Block::Paragraph(line) => Self::line(line),
            Block::List(lines) => lines.iter().map(item).collect::<Vec<_>>().join("\n"),
            Block::Facts(facts) => {
                Self::block(&Block::List(facts.iter().map(Line::of_fact).collect()))
            }
            Block::Code(text) => Self::code_block(text.as_str()),
        }
    }

    fn blocks(blocks: &[Block]) -> String {
        blocks.iter().map(Self::block).collect::<Vec<_>>().join("\n\n")
    }
}
