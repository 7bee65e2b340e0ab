//! Whether an error quotes a value, or only happens to use the same word or number.

use std::{cell::OnceCell, ops::Range};

use super::index::Index;
use crate::{
    causes::pattern::{
        ordinary::{has_ordinary_word, is_ordinary},
        spelling,
        words::{Role, Word, words_of_line},
    },
    diagnosis::{pattern::vocabulary, token},
};

/// So many ordinary words in a row do not match by chance.
const SENTENCE_LEAST_WORDS: usize = 4;
/// A shorter value turns up by chance inside addresses, times and versions.
const DISTINCT_LEAST_BYTES: usize = 5;
const QUOTES: [char; 7] = ['\'', '"', '`', '“', '”', '‘', '’'];

pub struct Judge<'a> {
    error: &'a str,
    index: &'a Index,
    /// Most errors quote no value, and need not be read.
    words: OnceCell<Vec<Word>>,
}

impl<'a> Judge<'a> {
    pub fn new(error: &'a str, index: &'a Index) -> Self {
        Self { error, index, words: OnceCell::new() }
    }

    /// `span` is a part of the error that reads the same as one of the values.
    pub fn is_quoting(&self, span: &Range<usize>) -> bool {
        let text = &self.error[span.clone()];
        let (before, after) = (&self.error[..span.start], &self.error[span.end..]);
        if self.word_around(span).is_some_and(|word| self.must_stay(word, text)) {
            return false;
        }
        if before.ends_with(QUOTES) && after.trim_start_matches('\\').starts_with(QUOTES) {
            return true;
        }
        if is_ordinary(text) || self.index.is_field_name(text) {
            let is_sentence = text.split(' ').count() >= SENTENCE_LEAST_WORDS;
            return is_sentence || is_full_name(before, text);
        }
        text.len() >= DISTINCT_LEAST_BYTES || stands_alone(before, text, after)
    }

    fn word_around(&self, span: &Range<usize>) -> Option<&Word> {
        let words = self.words.get_or_init(|| {
            self.error.lines().flat_map(|line| words_of_line(self.error, line)).collect()
        });
        let word = words.get(words.partition_point(|word| word.span.end < span.end))?;
        (word.span.start <= span.start).then_some(word)
    }

    fn must_stay(&self, word: &Word, text: &str) -> bool {
        let whole = &self.error[word.span.clone()];
        match word.role {
            // `DayOfWeek.Farah` is spelled as a type is, but introduces no message.
            Role::Type => {
                vocabulary::is_exception(whole) || self.error[word.span.end..].starts_with(':')
            }
            // `ELENA` is spelled as a code is, and an id after `status` is still an id.
            Role::Code if spelling::is_constant(whole) => {
                has_ordinary_word(text) || is_errno(whole)
            }
            Role::Code => whole.len() < 12 || !token::is_id(whole),
            // In `KeyError: 'fjord'` the consumer looked up the letter's value, which is no field.
            Role::Name => {
                self.index.is_field_name(text)
                    || is_ordinary(text)
                    || (has_ordinary_word(text) && text.starts_with(char::is_lowercase))
            }
            Role::Plain | Role::Varying => false,
        }
    }
}

fn is_errno(word: &str) -> bool {
    const STARTS: [&str; 12] = [
        "EACCES", "EADDR", "EAI_", "ECONN", "EEXIST", "EHOST", "ENET", "ENOENT", "ENOT", "EPERM",
        "EPIPE", "ETIME",
    ];
    STARTS.iter().any(|start| word.starts_with(start))
}

/// `no account for Will Page`, but not `404 Not Found`.
fn is_full_name(before: &str, text: &str) -> bool {
    text.contains(' ')
        && text.split(' ').all(|word| word.starts_with(char::is_uppercase))
        && !before.trim_end().ends_with(|c: char| c.is_ascii_digit())
        && !vocabulary::STATUS_PHRASES.iter().any(|phrase| text.split(' ').next() == Some(phrase))
}

/// Whether a short value is a token of its own, and not a count or a part of something longer.
fn stands_alone(before: &str, text: &str, after: &str) -> bool {
    if text.chars().count() == 1 {
        return false;
    }
    if text.contains(char::is_alphabetic) {
        return !before.ends_with('_') && !after.starts_with('_');
    }
    let next_word = after.trim_start().split(|c: char| !c.is_alphabetic()).next();
    let is_measure = next_word.is_some_and(|word| vocabulary::is_any(word, vocabulary::UNITS));
    !is_joined(before.chars().rev()) && !is_joined(after.chars()) && !is_measure
}

/// `outwards` is the characters on one side of a number, from the nearest on.
fn is_joined(mut outwards: impl Iterator<Item = char>) -> bool {
    outwards.next().is_some_and(|c| "_.-:/".contains(c))
        && outwards.next().is_some_and(|c| c.is_ascii_alphanumeric())
}
