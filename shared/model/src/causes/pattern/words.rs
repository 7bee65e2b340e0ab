//! The words of a line of an error, each with the role that it plays there.

use std::ops::Range;

use super::{names, spelling, stand_ins::with_stand_ins};
use crate::diagnosis::pattern::{
    Context, WORD_MAX_BYTES,
    lexer::{Token, tokens},
    vocabulary,
};

/// How many quotations deep a message is still read as one.
const MAX_NESTING: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Type,
    /// An error code or a status.
    Code,
    /// Of a field, a table or a method.
    Name,
    Plain,
    /// An id, a number, an address or a quoted value.
    Varying,
}

pub struct Word {
    pub span: Range<usize>,
    pub role: Role,
}

/// `line` must be a slice of `error`, which the spans refer to.
pub fn words_of_line(error: &str, line: &str) -> Vec<Word> {
    let mut words = Vec::new();
    read(error, span_in(error, line), MAX_NESTING, &mut words);
    words
}

fn read(error: &str, within: Range<usize>, nesting_left: usize, words: &mut Vec<Word>) {
    let prepared = with_stand_ins(&error[within.clone()]);
    let in_error = |slice: &str| {
        let span = span_in(&prepared, slice);
        within.start + span.start..within.start + span.end
    };
    let mut tokens = tokens(&prepared);
    let spans: Vec<_> = tokens.iter().map(|token| in_error(token.text)).collect();
    for (token, span) in tokens.iter_mut().zip(&spans) {
        // A quoted name may be in a script that the lexer was not shown.
        if token.is_quoted && !token.text.contains('@') {
            token.text = &error[span.clone()];
        }
    }

    let mut read_to = within.start;
    for (index, (token, span)) in tokens.iter().zip(spans).enumerate() {
        add_unspaced(error, read_to..span.start, words);
        read_to = span.end;
        let context = Context { before: &tokens[..index], token, after: &tokens[index + 1..] };
        let text_before = &error[within.start..span.start];
        if nesting_left > 0 && is_quoted_message(&context, text_before) {
            read(error, span, nesting_left - 1, words);
        } else if is_url(token) {
            // Which service failed is part of the cause, and the rest of its address is not.
            words.push(match context.stable_part() {
                Some(host) if !host.is_empty() => Word { span: in_error(host), role: Role::Plain },
                _ => Word { span, role: Role::Varying },
            });
        } else {
            words.push(Word { span, role: role_of(&context, text_before) });
        }
    }
    add_unspaced(error, read_to..within.end, words);
}

fn role_of(context: &Context<'_, '_>, text_before: &str) -> Role {
    let Token { text, is_quoted, .. } = *context.token;
    if text.is_empty() || text.len() > WORD_MAX_BYTES || text.contains('@') {
        Role::Varying
    } else if vocabulary::is_exception(text) || (!is_quoted && spelling::is_type(text)) {
        Role::Type
    } else if is_code(context) {
        Role::Code
    } else if spelling::is_host_or_file(text) {
        Role::Varying
    } else if names::is_name(context, text_before) {
        Role::Name
    } else if context.stable_part().is_some() {
        Role::Plain
    } else {
        Role::Varying
    }
}

fn is_code(context: &Context<'_, '_>) -> bool {
    let Token { text, is_quoted, is_assigned, .. } = *context.token;
    // In `ValidationError: 406 is greater than 100`, the number is what the sentence is about.
    let is_subject = vocabulary::is_exception(context.previous(0))
        && ["does", "is", "was"].contains(&context.next(0));
    // `invalid code SAVE20` is about something that a customer typed.
    let is_rejected = context.previous(0) == "code"
        && vocabulary::is_any(context.previous(1), &["expired", "incorrect", "invalid", "wrong"]);
    let is_constant = !is_quoted && !is_assigned && spelling::is_constant(text);
    (context.is_code() && !is_subject && !is_rejected) || is_constant
}

fn is_url(token: &Token<'_>) -> bool {
    !token.is_quoted && token.text.contains("://")
}

/// `"message": "Out of stock"`, `ProtocolError('Connection aborted')` or `'404 Not Found'`.
fn is_quoted_message(context: &Context<'_, '_>, text_before: &str) -> bool {
    let Token { text, is_quoted, .. } = *context.token;
    if !is_quoted {
        return false;
    }
    let is_argument = text_before.trim_end_matches(['\'', '"']).ends_with('(')
        && (vocabulary::is_exception(context.previous(0)) || context.previous(0) == "Error")
        && !context.previous(0).ends_with("KeyError")
        && text.contains(' ');
    let mut words = text.split(' ');
    let status = words.next().and_then(|word| word.parse::<u16>().ok());
    let is_status_line = status.is_some_and(|status| (400..600).contains(&status))
        && words.next().is_some_and(|word| vocabulary::STATUS_PHRASES.contains(&word));
    context.is_nested_message() || is_argument || is_status_line
}

/// Adds each run of text with no spaces that lies between two tokens.
fn add_unspaced(error: &str, gap: Range<usize>, words: &mut Vec<Word>) {
    for run in error[gap].split(|c| !spelling::is_unspaced(c)).filter(|run| !run.is_empty()) {
        words.push(Word { span: span_in(error, run), role: Role::Plain });
    }
}

/// Where `slice`, which was cut from `text`, lies in it.
fn span_in(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}
