//! Turning an error or a kind into its pattern.

use super::{
    lexer::{Token, tokens},
    vocabulary as words,
};
use crate::diagnosis::{error_text::message_lines, token};

const VARIES: &str = "*";
const MAX_LINES: usize = 6;
/// Lambda cuts an error at 1 KB, so words much later than this come and go.
pub const MAX_WORDS: usize = 60;
const LINE_MAX_BYTES: usize = 2_000;
pub const WORD_MAX_BYTES: usize = 120;

pub fn of_error(error: &str) -> String {
    let mut pattern = Vec::new();
    for line in compared_lines(error) {
        extend(&mut pattern, line, true);
    }
    pattern.truncate(MAX_WORDS);
    pattern.join(" ")
}

/// The parts of an error that its pattern is made from.
pub fn compared_lines(error: &str) -> impl Iterator<Item = &str> {
    let lines = message_lines(error).take(MAX_LINES);
    lines.map(|line| &line[..line.floor_char_boundary(LINE_MAX_BYTES)])
}

/// What of a pattern is compared: a list of three ids reads the same as a list of none.
pub fn signature(pattern: &str) -> String {
    let stems = pattern.split(' ').filter(|word| *word != VARIES).map(words::singular);
    stems.collect::<Vec<_>>().join(" ").to_ascii_lowercase()
}

/// A kind without any id in it: `order.1234.placed`.
pub fn of_kind(kind: &str) -> String {
    let is_id =
        |part: &&str| part.len() > 3 && token::is_id(part) && !words::is_versioned_name(part);
    let parts = kind.split(['.', ':', '/', '-', '_', ' ', '#']).filter(|part| !is_id(part));
    // A numeric kind is all that there is to go by.
    if kind.starts_with("code ") { kind.to_owned() } else { parts.collect::<Vec<_>>().join(" ") }
}

fn extend<'e>(pattern: &mut Vec<&'e str>, line: &'e str, opens_quotes: bool) {
    let tokens = tokens(line);
    for (index, token) in tokens.iter().enumerate() {
        let context = Context { before: &tokens[..index], token, after: &tokens[index + 1..] };
        if token.is_quoted && opens_quotes && context.is_nested_message() {
            extend(pattern, token.text, false);
            continue;
        }
        let word =
            context.stable_part().filter(|word| word.len() <= WORD_MAX_BYTES).unwrap_or(VARIES);
        if word != VARIES || pattern.last() != Some(&VARIES) {
            pattern.push(word);
        }
    }
}

pub struct Context<'t, 'e> {
    pub before: &'t [Token<'e>],
    pub token: &'t Token<'e>,
    pub after: &'t [Token<'e>],
}

impl<'e> Context<'_, 'e> {
    pub fn stable_part(&self) -> Option<&'e str> {
        let text = self.token.text;
        if let Some((_, address)) = text.split_once("://").filter(|_| !self.token.is_quoted) {
            return address
                .split(['/', ':', '?'])
                .next()
                .filter(|host| !token::has_digit(host) && !host.contains('@'));
        }
        let is_stable = words::is_exception(text)
            || self.is_code()
            || if self.token.is_quoted { self.is_name() } else { self.is_plain_word() };
        is_stable.then_some(text)
    }

    fn is_plain_word(&self) -> bool {
        let text = self.token.text;
        let follows_number = self.previous(0).starts_with(|c: char| c.is_ascii_digit());
        let precedes_number = self.next(0).starts_with(|c: char| c.is_ascii_digit());
        let is_value =
            self.token.is_assigned && !words::is_any(self.previous(0), words::MESSAGE_KEYS);
        let varies = (token::has_digit(text) && !token::is_numbered_name(text))
            || text.contains(['@', '/'])
            || text.split(['_', '-', '.']).any(token::is_random)
            || (follows_number && words::is_any(text, words::UNITS))
            || (words::is_any(text, words::CALENDAR) && (text != "may" || precedes_number));
        !is_value && !varies
    }

    /// A quoted name of a field, as in `KeyError: 'currency'`.
    pub fn is_name(&self) -> bool {
        let text = self.token.text;
        let is_identifier = text.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c))
            && !text.is_empty()
            && !token::is_id(text);
        let is_required = (0..3).any(|ahead| words::is_any(self.next(ahead), words::AFTER_NAMES));
        // An upper-case key is data that was looked up, such as a currency.
        let is_data = text.len() <= 3 && text.bytes().all(|byte| byte.is_ascii_uppercase());
        let names_key = self.previous(0).eq_ignore_ascii_case("key")
            && words::is_any(self.previous(1), words::BEFORE_KEY);
        is_identifier
            && !is_data
            && (is_required || names_key || words::is_any(self.previous(0), words::BEFORE_NAMES))
    }

    pub fn is_code(&self) -> bool {
        let text = self.token.text;
        let cue = self.previous(0);
        let has_strong_cue = words::is_any(cue, words::BEFORE_CODES)
            && !words::is_any(self.previous(1), words::NOT_ERROR_CODES);
        let is_count = words::is_any(self.next(0), words::UNITS) || words::is_plural(self.next(0));
        let Ok(number) = text.parse::<i32>() else {
            let is_status_of_data = cue.eq_ignore_ascii_case("status") && self.token.is_quoted;
            let could_be_code =
                text.len() <= 40 && !text.contains([' ', '@']) && text.matches('-').count() < 3;
            return words::is_vendor_code(text)
                || (has_strong_cue && could_be_code && !is_status_of_data);
        };
        let is_failure_status = (400..600).contains(&number);
        (has_strong_cue && !words::is_any(self.next(0), words::UNITS))
            || (cue.eq_ignore_ascii_case("error") && !self.token.follows_colon && !is_count)
            || (cue.starts_with("HTTP/") && (100..600).contains(&number))
            || (is_failure_status && words::STATUS_PHRASES.contains(&self.next(0)))
            || (is_failure_status
                && !is_count
                && (words::is_any(cue, words::BEFORE_STATUSES) || words::is_exception(cue)))
    }

    /// The text of `"message": "…"` in an error that quotes a reply.
    pub fn is_nested_message(&self) -> bool {
        (self.token.follows_colon || self.token.is_assigned)
            && words::is_any(self.previous(0), words::MESSAGE_KEYS)
    }

    pub fn previous(&self, back: usize) -> &'e str {
        self.before.iter().rev().nth(back).map_or("", |token| token.text)
    }

    pub fn next(&self, ahead: usize) -> &'e str {
        self.after.get(ahead).map_or("", |token| token.text)
    }
}
