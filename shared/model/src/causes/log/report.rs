//! The error that an entry reports, if it reports one.

use super::{
    aggregate,
    author::{self, Author},
    cause::{Cause, MAX_ERROR_BYTES, Pattern, cut, logged_error, pattern},
    entry::{Entry, Fields, MESSAGE_KEYS, json_object, string_at},
    json_error, phrases,
    prefix::Level,
    trace::{self, TRACEBACK},
};
use crate::causes::LoggedError;

/// The reason follows the first id of a line, so only so many of its ids are looked for.
const MAX_LISTED_IDS: usize = 10;
const ERROR_KEYS: &[&str] = &["error", "err", "reason"];

pub struct Report {
    pub cause: Cause,
    /// The whole entry, which holds the wrappers that the cause leaves out.
    pub text: String,
    pub level: Level,
    pub author: Author,
    /// It comes from code that had several messages in hand, so it need not be the last one's.
    pub is_concurrent: bool,
    /// Each message's own error, if the entry has a block for each.
    pub by_id: Vec<(String, LoggedError)>,
}

static CONCURRENT: Pattern = Pattern::new(|| {
    pattern(concat!(
        r"Promise\.all|Array\.map|asyncio/|concurrent/futures|ForkJoin|AggregateException|",
        r"concurrent\.(?:Execution|Completion)Exception",
    ))
});
static ABOUT_THE_BATCH: Pattern = Pattern::new(|| {
    pattern(
        r"(?i)(?:batch|records|messages|\(s\)|[0-9] (?:record|message)).*fail|fail.*(?:batch|records|messages)",
    )
});
/// A property of an object, as Node's console prints it.
static ERROR_PROPERTY: Pattern =
    Pattern::new(|| pattern(r"[ {](?:error|err|errorMessage|reason): '([^'\n]+)'"));

impl Report {
    pub fn of(entry: &Entry, ids: &[String]) -> Option<Self> {
        let message = entry.message();
        let level = entry.prefix.level;
        // `failed in: 14 ms` gives a duration where the others give a reason.
        let is_admitted =
            || phrases::begins_with_failure(message) && !message.starts_with("failed in");
        let can_be_error = match level {
            Some(Level::Error) | None => true,
            Some(Level::Warning) => !ids.is_empty(),
            Some(Level::Info) => !ids.is_empty() && is_admitted(),
        };
        if entry.is_tangled || !can_be_error {
            return None;
        }
        let embedded = entry
            .fields
            .is_none()
            .then(|| embedded_json(message).or_else(|| context(message)))
            .flatten();
        let fields = entry.fields.as_ref().or(embedded.as_ref());
        let author = Author::of(entry, fields);
        if level.is_none() && author == Author::Handler && !reads_as_error(message, ids) {
            return None;
        }
        let is_a_remark = level == Some(Level::Warning) && !phrases::tells_of_failure(message);
        let cause = typed_cause(message, fields)
            .or_else(|| untyped_cause(message, fields, ids).filter(|_| !is_a_remark))
            .filter(|it| !it.error.text.is_empty() && !trace::is_only_a_wrapper(&it.error))?;
        Some(Self {
            is_concurrent: CONCURRENT.is_match(&entry.text)
                || ABOUT_THE_BATCH.is_match(&cause.error.text),
            cause: aggregate::mixed_cause(message).unwrap_or(cause),
            text: entry.text.clone(),
            level: level.unwrap_or(Level::Error),
            author,
            by_id: aggregate::errors_by_id(message),
        })
    }
}

/// For a line with no level, such as one from `print`.
fn reads_as_error(message: &str, ids: &[String]) -> bool {
    let first = message.lines().next().unwrap_or_default();
    first == TRACEBACK
        || first.starts_with("panic: ")
        || trace::is_head(first)
        || message.lines().any(trace::is_frame)
        || phrases::begins_with_failure(first)
        || (!ids.is_empty() && phrases::tells_of_failure(first))
}

/// JSON that ends a line of text and is all that the line has to say. Any other is a payload.
fn embedded_json(message: &str) -> Option<Fields> {
    let (lead_in, json) = message.split_at(message.find('{')?);
    let is_the_point = phrases::is_generic(lead_in) || author::is_nodes_lead_in(lead_in);
    is_the_point.then(|| json_object(json)).flatten()
}

/// Monolog ends a line with its context as JSON, and then with `[]`.
fn context(message: &str) -> Option<Fields> {
    json_object(message[message.find(" {")? + 1..].strip_suffix(" []")?)
}

fn typed_cause(message: &str, fields: Option<&Fields>) -> Option<Cause> {
    let in_fields = fields.and_then(json_error::in_entry);
    let in_error_field = || trace::root_cause(string_at(fields?, ERROR_KEYS)?);
    // `Error: x` in a logger's words adds nothing to a field that holds the error.
    let has_error_field = fields.is_some_and(|fields| string_at(fields, ERROR_KEYS).is_some());
    let says_more =
        |cause: &Cause| !has_error_field || cause.error.class.as_deref() != Some("Error");
    in_fields.or_else(in_error_field).or_else(|| trace::root_cause(message).filter(says_more))
}

fn untyped_cause(message: &str, fields: Option<&Fields>, ids: &[String]) -> Option<Cause> {
    let text = match fields {
        Some(fields) => {
            let lead_in = message.split_once(" {").map(|(lead_in, _)| lead_in);
            string_at(fields, ERROR_KEYS).or_else(|| string_at(fields, MESSAGE_KEYS)).or(lead_in)?
        }
        None => property_in(message).unwrap_or(message),
    };
    let line = cut(text, 2 * MAX_ERROR_BYTES).lines().next()?;
    if trace::is_frame(line) || line == TRACEBACK || line.starts_with("Error raised from handler") {
        return None;
    }
    let reason = phrases::reason(line, &ids[..ids.len().min(MAX_LISTED_IDS)])?;
    Some(Cause::of_one(logged_error(None, &reason)))
}

fn property_in(message: &str) -> Option<&str> {
    let (lead_in, object) = message.split_at(message.find('{')?);
    let found = ERROR_PROPERTY.captures(object).filter(|_| phrases::is_generic(lead_in))?;
    Some(found.get(1)?.as_str())
}
