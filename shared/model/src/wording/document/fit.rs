//! Cutting a document to a service's limits before it is rendered, so that no cut breaks markup.

use super::{Block, Document, Line, Span};

/// Long quotations go first, then ever more of them.
const TEXT_CAPS_CHARS: [usize; 3] = [1_000, 500, 250];

impl Document {
    /// The most of this document that `fits`. Every cut shows as `…`.
    #[must_use]
    pub fn fitted(&self, fits: impl Fn(&Self) -> bool) -> Self {
        let mut document = self.clone();
        for cap in TEXT_CAPS_CHARS {
            if fits(&document) {
                return document;
            }
            document.blocks.iter_mut().for_each(|block| block.clip(cap));
        }
        if fits(&document) {
            return document;
        }
        loop {
            let has_more = document.drop_last_item();
            document.blocks.push(Block::Paragraph(Line::new("…")));
            if fits(&document) || !has_more {
                return document;
            }
            document.blocks.pop();
        }
    }

    fn drop_last_item(&mut self) -> bool {
        match self.blocks.last_mut() {
            Some(Block::List(lines)) if lines.len() > 1 => lines.pop().is_some(),
            Some(Block::Facts(facts)) if facts.len() > 1 => facts.pop().is_some(),
            _ => self.blocks.pop().is_some(),
        }
    }
}

impl Block {
    fn clip(&mut self, cap: usize) {
        match self {
            Self::Heading(_) => {}
            Self::Paragraph(line) => line.clip(cap),
            Self::List(lines) => lines.iter_mut().for_each(|line| line.clip(cap)),
            Self::Facts(facts) => facts.iter_mut().for_each(|(_, line)| line.clip(cap)),
            Self::Code(text) => *text = text.clipped(cap),
        }
    }
}

impl Line {
    fn clip(&mut self, cap: usize) {
        for Span::Text(text) | Span::Strong(text) | Span::Code(text) | Span::Link(text, _) in
            &mut self.0
        {
            *text = text.clipped(cap);
        }
    }
}
