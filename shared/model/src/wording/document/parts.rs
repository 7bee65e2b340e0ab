//! A document and its blocks, lines and spans.

use std::collections::HashSet;

use crate::{Safe, links::Link, wording::safe::safe};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Document {
    pub title: Safe,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Block {
    Heading(&'static str),
    Paragraph(Line),
    List(Vec<Line>),
    /// Labelled values.
    Facts(Vec<(&'static str, Line)>),
    /// The only block that keeps its line breaks.
    Code(Safe),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line(pub Vec<Span>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Span {
    Text(Safe),
    Strong(Safe),
    Code(Safe),
    Link(Safe, Link),
}

impl Document {
    /// Each address once, with what to call it on a button. Those of facts come first.
    pub fn links(&self) -> Vec<(Safe, &Link)> {
        let (mut of_facts, mut others) = (Vec::new(), Vec::new());
        for block in &self.blocks {
            match block {
                Block::Facts(facts) => of_facts.extend(facts.iter().filter_map(|(label, line)| {
                    Some((Safe::from(*label), line.links().next()?.1))
                })),
                Block::Paragraph(line) => others.extend(line.links()),
                Block::List(lines) => others.extend(lines.iter().flat_map(Line::links)),
                Block::Heading(_) | Block::Code(_) => {}
            }
        }
        let mut seen = HashSet::new();
        of_facts.into_iter().chain(others).filter(|(_, link)| seen.insert(link.as_str())).collect()
    }
}

impl Line {
    pub fn new(text: impl Into<Safe>) -> Self {
        Self::default().text(text)
    }

    /// `**Label:** value`, for services that have no table of facts.
    pub fn of_fact((label, value): &(&'static str, Self)) -> Self {
        Self::default().strong(safe!("{}:", label)).text(" ").then(value.clone())
    }

    /// Its words, with no markup.
    pub fn plain(&self) -> String {
        let words = self.0.iter().map(|span| match span {
            Span::Text(text) | Span::Strong(text) | Span::Code(text) | Span::Link(text, _) => {
                text.as_str()
            }
        });
        words.collect()
    }

    #[must_use]
    pub fn text(self, text: impl Into<Safe>) -> Self {
        self.with(Span::Text(text.into()))
    }

    #[must_use]
    pub fn strong(self, text: impl Into<Safe>) -> Self {
        self.with(Span::Strong(text.into()))
    }

    #[must_use]
    pub fn code(self, text: impl Into<Safe>) -> Self {
        self.with(Span::Code(text.into()))
    }

    #[must_use]
    pub fn link(self, text: impl Into<Safe>, link: Link) -> Self {
        self.with(Span::Link(text.into(), link))
    }

    #[must_use]
    pub fn then(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn links(&self) -> impl Iterator<Item = (Safe, &Link)> {
        self.0.iter().filter_map(|span| match span {
            Span::Link(text, link) => Some((text.clone(), link)),
            _ => None,
        })
    }

    fn with(mut self, span: Span) -> Self {
        self.0.push(span);
        self
    }
}
