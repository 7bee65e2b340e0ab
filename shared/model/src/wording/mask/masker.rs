//! Masking text.

use super::{
    Disclosure, Key, Pattern,
    encodings::{mask_through, printable},
    patterns,
};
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

    pub(super) fn mask(&self, text: &str) -> String {
        self.mask_as_owner_asks(patterns::mask(&printable(text)))
    }

    /// For what CloudWatch or an alarm's author wrote. Its numbers and line breaks stay.
    pub(crate) fn alarm_text(&self, text: &str, max_chars: usize) -> Safe {
        let masked = self.mask_as_owner_asks(patterns::mask_keeping_numbers(&printable(text)));
        Safe::vouch(human::clip(masked.trim_end(), max_chars))
    }

    /// The owner's rules go last: a bite that one took out of a secret would hide the rest of it.
    fn mask_as_owner_asks(&self, text: String) -> String {
        let by_key = |text: String, key: &Key| mask_through(&text, |text| key.in_text.mask(text));
        let text = self.keys.iter().fold(text, by_key);
        self.patterns.iter().fold(text, |text, Pattern(rule)| rule.apply(&text))
    }

    /// Masks text and puts it on one line.
    pub fn line(&self, text: &str, max_chars: usize) -> Safe {
        let line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
        self.block(&line, max_chars)
    }
}
