//! Masking text.

use super::{Disclosure, Key, Pattern, patterns};
use crate::{Safe, human};

#[derive(Debug, Clone, Default)]
pub struct Masker {
    pub disclosure: Disclosure,
    pub keys: Vec<Key>,
    pub patterns: Vec<Pattern>,
}

impl Masker {
    /// Masks text that keeps its line breaks. It is cut after masking, because half a secret
    /// matches no pattern.
    pub fn block(&self, text: &str, max_chars: usize) -> Safe {
        Safe::vouch(human::clip(self.mask(text).trim_end(), max_chars))
    }

    /// The owner's rules go last: a bite that one took out of a secret would hide the rest of it.
    pub(super) fn mask(&self, text: &str) -> String {
        let by_key = self.keys.iter().flat_map(|key| &key.in_text);
        let own = by_key.chain(self.patterns.iter().map(|Pattern(rule)| rule));
        own.fold(patterns::mask(&printable(text)), |text, rule| rule.apply(&text))
    }

    /// Masks text and puts it on one line.
    pub fn line(&self, text: &str, max_chars: usize) -> Safe {
        let line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
        self.block(&line, max_chars)
    }
}

/// Drops what a reader cannot see, which could hide a secret from a pattern or reorder a line.
fn printable(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' => Some(c),
        '\r'
        | '\u{ad}'
        | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{2069}'
        | '\u{feff}' => None,
        _ if c.is_control() || c.is_whitespace() => Some(' '),
        _ => Some(c),
    };
    text.chars().filter_map(visible).collect()
}
