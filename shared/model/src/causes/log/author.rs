//! Telling an error that a Lambda handler threw from one that it only logged.

use super::{
    entry::{Entry, Fields},
    trace::{self, TRACEBACK},
};

const NODE_LEAD_INS: &[&str] =
    &["Invoke Error", "Uncaught Exception", "Unhandled Promise Rejection"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Handler,
    /// Lambda's runtime, because the handler threw.
    Runtime,
    /// Both write errors in this form. It is the runtime's if the invocation logs nothing after.
    Either,
}

impl Author {
    /// The `fields` are the entry's own, or those of the JSON that ends its text.
    pub fn of(entry: &Entry, fields: Option<&Fields>) -> Self {
        if is_javas(entry)
            || is_pythons(entry)
            || fields.is_some_and(|it| is_runtimes_json(entry, it))
        {
            Self::Runtime
        } else if is_dotnets_or_rusts(entry) || fields.is_some_and(may_be_runtimes_json) {
            Self::Either
        } else {
            Self::Handler
        }
    }
}

pub fn is_nodes_lead_in(text: &str) -> bool {
    NODE_LEAD_INS.iter().any(|lead_in| text.starts_with(lead_in))
}

/// Java's runtime writes `message: Type`, and then the trace.
fn is_javas(entry: &Entry) -> bool {
    let is_from_a_logger = entry.prefix.length > 0 || !entry.prefix.thread.is_empty();
    let lines = entry.message().lines();
    !is_from_a_logger
        && lines.clone().zip(lines.skip(1)).any(|(first, second)| {
            first.rsplit_once(": ").is_some_and(|(_, class)| {
                class.contains('.') && second.split(':').next() == Some(class)
            })
        })
}

/// Python's runtime names the exception above its traceback, and Python itself does so below.
fn is_pythons(entry: &Entry) -> bool {
    let Some(message) = entry.text.strip_prefix("[ERROR] ") else { return false };
    let Some((head, frames)) = message.rsplit_once(TRACEBACK) else { return false };
    let first = head.lines().next().unwrap_or_default();
    trace::has_head(first)
        && (first.contains(':') || trace::is_head(first))
        && frames.lines().all(|line| line.is_empty() || line.starts_with(' '))
}

/// Node's in the text format, Python's in the JSON format, Go's and Ruby's.
fn is_runtimes_json(entry: &Entry, fields: &Fields) -> bool {
    let has_level =
        fields.contains_key("level") || (entry.fields.is_none() && entry.prefix.level.is_some());
    let is_pythons = fields.contains_key("requestId") && fields.contains_key("stackTrace");
    let is_bare =
        describes_error(fields) && !fields.contains_key("message") && (is_pythons || !has_level);
    is_bare || (entry.fields.is_none() && is_nodes_lead_in(entry.message()))
}

/// Node's and .NET's in the JSON format.
fn may_be_runtimes_json(fields: &Fields) -> bool {
    let nested = fields.get("message").and_then(|message| message.as_object());
    let is_dotnets = fields.get("level").is_some_and(|level| level == "Error");
    nested.is_some_and(describes_error) || (is_dotnets && describes_error(fields))
}

fn is_dotnets_or_rusts(entry: &Entry) -> bool {
    let prefix = &entry.text[..entry.prefix.length];
    let first = entry.message().lines().next().unwrap_or_default();
    (prefix.contains("\tfail\t") && trace::has_head(first))
        || prefix.contains("Lambda runtime invoke{")
}

fn describes_error(fields: &Fields) -> bool {
    fields.contains_key("errorType") && fields.contains_key("errorMessage")
}
