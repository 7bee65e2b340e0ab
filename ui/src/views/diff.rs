//! An edit, with what was removed and added marked in the text.

use std::time::Duration;

use dlo_model::{Record, text::length};
use similar::{ChangeTag, TextDiff};

use super::excerpt::visible;

/// After this the diff is coarser, and still right.
const LONGEST_COMPARISON: Duration = Duration::from_millis(500);
/// Of unchanged text, this much is shown on each side of a change.
const CONTEXT_CHARS: usize = 300;

pub struct Diff {
    /// `Body`, or the name of an attribute.
    pub of: String,
    pub parts: Vec<(ChangeTag, String)>,
}

impl Diff {
    /// One for the body and for each attribute that has changed.
    pub fn all(original: &Record<'_>, edited: &Record<'_>) -> Vec<Self> {
        let mut all =
            Vec::from_iter(Self::between("Body".to_owned(), &original.body, &edited.body));
        for (before, after) in original.message_attributes.iter().zip(&*edited.message_attributes) {
            let [old, new] = [before, after].map(|it| String::from_utf8_lossy(it.value.as_bytes()));
            all.extend(Self::between(format!("Attribute {}", before.name), &old, &new));
        }
        all
    }

    fn between(of: String, before: &str, after: &str) -> Option<Self> {
        if before == after {
            return None;
        }
        let (old, new) = (tokens(before), tokens(after));
        let diff = TextDiff::configure().timeout(LONGEST_COMPARISON).diff_slices(&old, &new);
        let runs = diff.ops().iter().flat_map(|op| op.iter_slices(&old[..], &new[..]));
        let part = |(tag, run): (ChangeTag, &[&str])| match tag {
            ChangeTag::Equal => (tag, visible(&without_middle(run.concat()))),
            ChangeTag::Delete | ChangeTag::Insert => (tag, visible(&run.concat())),
        };
        Some(Self { of, parts: runs.map(part).collect() })
    }
}

/// Words, and each other character alone. Compact JSON has no spaces to split at.
fn tokens(text: &str) -> Vec<&str> {
    let is_mark = |c: char| !c.is_alphanumeric();
    let pieces = text.split_inclusive(is_mark).flat_map(|piece| {
        let word = piece.strip_suffix(is_mark).unwrap_or(piece);
        [word, &piece[word.len()..]]
    });
    pieces.filter(|token| !token.is_empty()).collect()
}

fn without_middle(text: String) -> String {
    let chars = length(&text);
    if chars <= 2 * CONTEXT_CHARS {
        return text;
    }
    let start: String = text.chars().take(CONTEXT_CHARS).collect();
    let end: String = text.chars().skip(chars - CONTEXT_CHARS).collect();
    format!("{start}\n…\n{end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_changed_value_of_compact_json_is_marked() {
        let diff = Diff::between(String::new(), r#"{"a":"CHF","b":1}"#, r#"{"a":"EUR","b":1}"#);
        let expected = [
            (ChangeTag::Equal, r#"{"a":""#),
            (ChangeTag::Delete, "CHF"),
            (ChangeTag::Insert, "EUR"),
            (ChangeTag::Equal, r#"","b":1}"#),
        ];
        assert_eq!(diff.unwrap().parts, expected.map(|(tag, text)| (tag, text.to_owned())));
    }
}
