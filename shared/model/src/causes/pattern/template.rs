//! An error without what varies.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

use super::{
    alignment::align,
    part::{Kind, LEARNED, Part},
    words::words_of_line,
};
use crate::diagnosis::pattern::{MAX_WORDS, compared_lines};

/// How much is kept of an error that has no word to go by.
const START_MAX_CHARS: usize = 40;

/// It is stored and displayed as its words with a space between them, such as
/// `KeyError 'sku' in order * of ‹customer.name› from ‹…›`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Pattern {
    pub(super) parts: Vec<Part>,
}

impl Pattern {
    /// `error` should have been through `Values::replace_in`.
    pub fn of(error: &str) -> Self {
        let (mut parts, _) = parts_with_spans(error);
        parts.dedup_by(|part, earlier| part.kind == Kind::Varying && part == earlier);
        if !parts.iter().any(Part::is_compared) {
            parts.extend(start_of(error));
        }
        Self { parts }
    }

    /// Equal for errors that are one cause.
    pub fn signature(&self) -> String {
        let compared = self.parts.iter().filter(|part| part.is_compared());
        compared.map(|part| part.stem.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Whether the two differ only in words that this pattern has learned to vary.
    pub fn covers(&self, other: &Pattern) -> bool {
        align(&self.parts, &other.parts).is_some()
    }

    /// The error in its own words and punctuation, with `‹…›` for each word that this pattern has
    /// learned to vary. An error that it does not cover is left as it is.
    pub fn apply_to(&self, error: &str) -> String {
        let (parts, spans) = parts_with_spans(error);
        let mut text = error.to_owned();
        for place in align(&self.parts, &parts).unwrap_or_default().into_iter().rev() {
            // The path of a value says more than `‹…›` would.
            if !place.is_empty() && parts[place.start].kind != Kind::Value {
                text.replace_range(spans[place.start].start..spans[place.end - 1].end, LEARNED);
            }
        }
        text
    }
}

fn parts_with_spans(error: &str) -> (Vec<Part>, Vec<Range<usize>>) {
    let (mut parts, mut spans) = (Vec::new(), Vec::new());
    let mut compared = 0;
    for word in compared_lines(error).flat_map(|line| words_of_line(error, line)) {
        let part = Part::of(error, &word);
        compared += usize::from(part.is_compared());
        if compared > MAX_WORDS {
            break;
        }
        parts.push(part);
        spans.push(word.span);
    }
    (parts, spans)
}

/// The start of an error that is one very long word.
fn start_of(error: &str) -> Option<Part> {
    let letters =
        error.trim_start().chars().take_while(|&c| c.is_alphabetic() || "_-.".contains(c));
    let start: String = letters.take(START_MAX_CHARS).collect();
    (start.chars().count() == START_MAX_CHARS).then(|| Part::parse(&start))
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.parts.iter().map(|part| part.text.as_str()).collect();
        formatter.write_str(&words.join(" "))
    }
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self { parts: text.split(' ').filter(|word| !word.is_empty()).map(Part::parse).collect() }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}
