//! The error that an entry reports, and how many of a batch's records it speaks for.

use std::sync::LazyLock;

use regex::Regex;

use crate::causes::LoggedError;

/// The longest `LoggedError::text`. The rest is cut off.
pub const MAX_ERROR_BYTES: usize = 2_000;

/// A name that can only be an exception's, wherever in a line it stands.
pub const EXCEPTION_NAME: &str = r"(?:[A-Za-z_][A-Za-z0-9_$]*(?:\.|::|\\))*(?:(?:[A-Z][A-Za-z0-9_$]*)?(?:Error|Exception)|(?:[Ee]rrors?|[Ee]xceptions?|Errno)(?:\.|::)[A-Z][A-Za-z0-9_]*)";

#[derive(Clone)]
pub struct Cause {
    pub error: LoggedError,
    pub scope: Scope,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    OneRecord,
    EveryRecord,
    /// Records failed in different ways, and the error is only their wrapper.
    Mixed,
}

impl Cause {
    pub fn of_one(error: LoggedError) -> Self {
        Self { error, scope: Scope::OneRecord }
    }

    /// For a `wrapper` that is thrown when every record has failed, each with one of `parts`.
    pub fn of_batch(wrapper: LoggedError, parts: &[LoggedError]) -> Self {
        match parts.first() {
            Some(first) if parts.iter().all(|part| part == first) => {
                Self { error: first.clone(), scope: Scope::EveryRecord }
            }
            _ => Self { error: wrapper, scope: Scope::Mixed },
        }
    }
}

/// Puts `Type: message` on one line.
pub fn logged_error(class: Option<&str>, message: &str) -> LoggedError {
    let class = class.map(|class| cut(class.trim(), 200)).filter(|class| !class.is_empty());
    let words: Vec<&str> = cut(message, 4 * MAX_ERROR_BYTES).split_whitespace().collect();
    let text = match class {
        Some(class) if words.is_empty() => class.to_owned(),
        Some(class) => format!("{class}: {}", words.join(" ")),
        None => words.join(" "),
    };
    LoggedError { class: class.map(str::to_owned), text: cut(&text, MAX_ERROR_BYTES).to_owned() }
}

/// The text without its type.
pub fn message_of(error: &LoggedError) -> &str {
    let after_class = error.class.as_ref().and_then(|class| error.text.strip_prefix(class));
    after_class.map_or(&error.text, |rest| rest.trim_start_matches([':', ' ']))
}

/// Whether two reports can be of one error, as when a handler logs it and then throws it again.
pub fn are_alike(first: &LoggedError, second: &LoggedError) -> bool {
    let quotes = |outer: &LoggedError, inner: &LoggedError| {
        let message = message_of(inner);
        !message.is_empty() && outer.text.contains(message)
    };
    first == second || quotes(first, second) || quotes(second, first)
}

pub fn cut(text: &str, max_bytes: usize) -> &str {
    let end = (0..=max_bytes.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

pub type Pattern = LazyLock<Regex>;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are constants, and the tests compile each")
}
