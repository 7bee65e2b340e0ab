//! Reducing text to the letters and digits that are the same however it was printed.
//!
//! `O'Brien`, `O\'BRIEN` and `o%27brien` all fold to `o` and `brien`.

use std::ops::Range;

use super::escapes::unescape;
use crate::causes::pattern::spelling::is_unspaced;

#[derive(Clone, Copy)]
pub enum Escapes {
    Decoded,
    /// As in `C:\Users\nora`, which has no line break.
    Literal,
}

/// A run of letters and digits, or one character of a script with no spaces.
pub struct Atom {
    pub folded: String,
    pub span: Range<usize>,
}

pub fn atoms(text: &str, escapes: Escapes) -> impl Iterator<Item = Atom> {
    let mut characters = characters(text, escapes).peekable();
    std::iter::from_fn(move || {
        let (first, mut span) = characters.find(|(c, _)| c.is_alphanumeric())?;
        let mut folded = String::new();
        push_folded(&mut folded, first);
        let continues =
            |(c, _): &(char, _)| c.is_alphanumeric() && !is_unspaced(*c) && !is_unspaced(first);
        while let Some((c, next)) = characters.next_if(continues) {
            push_folded(&mut folded, c);
            span.end = next.end;
        }
        if is_fraction(text, &span) {
            // `19.90` is `19.9`, and `20.00` is `20`.
            folded.truncate(folded.trim_end_matches('0').len());
        }
        Some(Atom { folded, span })
    })
}

fn characters(text: &str, escapes: Escapes) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = &text[at..];
        let literal = rest.chars().next()?;
        let decoded = match escapes {
            Escapes::Decoded => unescape(rest),
            Escapes::Literal => None,
        };
        let (c, length) = decoded.unwrap_or((literal, literal.len_utf8()));
        at += length;
        Some((c, at - length..at))
    })
}

fn push_folded(folded: &mut String, c: char) {
    if c.is_ascii() {
        folded.push(c.to_ascii_lowercase());
    } else {
        // By way of upper case, where `ß` is `SS`.
        folded.extend(c.to_uppercase().flat_map(char::to_lowercase));
    }
}

fn is_fraction(text: &str, span: &Range<usize>) -> bool {
    matches!(text.as_bytes()[..span.start], [.., b'0'..=b'9', b'.'])
        && text[span.clone()].bytes().all(|byte| byte.is_ascii_digit())
}
