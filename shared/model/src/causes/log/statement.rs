//! What one entry says about the messages that it names.

use jiff::Timestamp;

use super::{
    cause::{Cause, MAX_ERROR_BYTES, Pattern, Scope, cut, logged_error, pattern},
    entry::{Entry, Fields, json_object, string_at},
    json_error, phrases,
    prefix::Level,
    trace::{self, TRACEBACK},
};
use crate::causes::LoggedError;

/// SQS gives a consumer ten messages at a time, and only Lambda gathers more.
const MAX_LISTED_IDS: usize = 10;

pub struct Statement {
    pub at: Timestamp,
    pub thread: String,
    pub ids: Vec<String>,
    /// Its opening words without their values, which are the same on each attempt.
    pub form: String,
    pub news: News,
}

pub enum News {
    Progress,
    Success,
    /// It failed, and this entry does not say why.
    Failure,
    Error(Report),
}

pub struct Report {
    pub cause: Cause,
    pub level: Level,
    pub author: Author,
    /// The trace shows that several messages were handled at once.
    pub is_concurrent: bool,
    /// Each message's own error, if the entry has a block for each.
    pub by_id: Vec<(String, LoggedError)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Handler,
    /// Lambda's runtime, because the handler threw.
    Runtime,
    /// Both write errors in this form. It is the runtime's if the invocation logs nothing after.
    Either,
}

static CONCURRENT: Pattern = Pattern::new(|| {
    pattern(
        r"Promise\.all|Array\.map|asyncio/|concurrent/futures|ForkJoin|AggregateException|concurrent\.(?:Execution|Completion)Exception",
    )
});
static NODE_RUNTIME: Pattern = Pattern::new(|| {
    pattern(r"^(?:Invoke Error|Uncaught Exception|Unhandled Promise Rejection)[ \t]+")
});

impl Statement {
    pub fn of(entry: &Entry, ids: Vec<String>) -> Self {
        let message = entry.message();
        let is_loud = entry.prefix.level == Some(Level::Error);
        let news = match report(entry, &ids) {
            Some(report) => News::Error(report),
            None if is_loud || phrases::tells_of_failure(message) => News::Failure,
            None if phrases::tells_of_success(message) => News::Success,
            None => News::Progress,
        };
        let words = phrases::opening(message).split([' ', '=', '[', ']']);
        let form = words.filter(|word| word.chars().all(char::is_alphabetic)).take(4).collect();
        Self { at: entry.at, thread: entry.prefix.thread.clone(), ids, form, news }
    }
}

fn report(entry: &Entry, ids: &[String]) -> Option<Report> {
    let message = entry.message();
    if entry.is_tangled || (entry.prefix.level == Some(Level::Info) && ids.is_empty()) {
        return None;
    }
    let embedded = entry.fields.is_none().then(|| embedded_json(message)).flatten();
    let fields = entry.fields.as_ref().or(embedded.as_ref());
    let author = author(entry, fields);
    let is_error = match entry.prefix.level {
        Some(Level::Error) => true,
        Some(Level::Warning) => !ids.is_empty(),
        Some(Level::Info) => {
            phrases::begins_with_failure(message) && !message.starts_with("failed in")
        }
        None => author != Author::Handler || reads_as_error(message, ids),
    };
    if !is_error {
        return None;
    }
    let is_quiet =
        entry.prefix.level == Some(Level::Warning) && !phrases::tells_of_failure(message);
    let mut cause = typed_cause(entry, fields)
        .or_else(|| untyped_cause(message, fields, ids).filter(|_| !is_quiet))
        .filter(|cause| !cause.error.text.is_empty() && !trace::is_only_a_wrapper(&cause.error))?;
    let by_id = errors_by_id(message, ids);
    if message.contains("(Inner Exception #") {
        let parts: Vec<_> = inner_blocks(message).filter_map(trace::root_cause).collect();
        if parts.iter().any(|part| part.error != cause.error) {
            let error = logged_error(Some("System.AggregateException"), "Several errors occurred");
            cause = Cause { error, scope: Scope::Mixed };
        }
    }
    let level = entry.prefix.level.unwrap_or(Level::Error);
    Some(Report { cause, level, author, is_concurrent: CONCURRENT.is_match(&entry.text), by_id })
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

/// The JSON that the Node, Go and Ruby runtimes write in a line of text.
fn embedded_json(message: &str) -> Option<Fields> {
    let start = NODE_RUNTIME.find(message).map_or(0, |lead_in| lead_in.end());
    json_object(&message[start..])
}

fn author(entry: &Entry, fields: Option<&Fields>) -> Author {
    let message = entry.message();
    let describes_error =
        |fields: &Fields| fields.contains_key("errorType") && fields.contains_key("errorMessage");
    // Java's runtime writes `message: Type`, and then the trace.
    let mut lines = message.lines();
    let is_javas = lines.next().zip(lines.next()).is_some_and(|(first, second)| {
        first.rsplit_once(": ").is_some_and(|(_, class)| {
            class.contains('.') && second.split(':').next() == Some(class)
        })
    });
    let is_pythons = entry.text.starts_with("[ERROR] ")
        && trace::has_head(message.lines().next().unwrap_or_default())
        && (message.lines().nth(1).is_some() || message.starts_with("Runtime."))
        && message.contains(TRACEBACK);
    let is_bare_json = fields.is_some_and(|it| describes_error(it) && !it.contains_key("message"));
    let is_nodes = NODE_RUNTIME.is_match(message) && fields.is_some();
    let is_handlers_line = entry.fields.is_none() && entry.prefix.level.is_some();
    if is_javas || is_pythons || is_nodes || (is_bare_json && !is_handlers_line) {
        return Author::Runtime;
    }
    let nested = fields.and_then(|fields| fields.get("message")?.as_object());
    let prefix = &entry.text[..entry.prefix.length];
    let is_dotnets =
        prefix.contains("\tfail\t") && trace::is_head(message.lines().next().unwrap_or_default());
    let is_dotnets_json = fields.is_some_and(|fields| {
        describes_error(fields) && fields.get("level").is_some_and(|level| level == "Error")
    });
    let is_rusts = prefix.contains("Lambda runtime invoke{");
    if nested.is_some_and(describes_error) || is_dotnets || is_dotnets_json || is_rusts {
        Author::Either
    } else {
        Author::Handler
    }
}

fn typed_cause(entry: &Entry, fields: Option<&Fields>) -> Option<Cause> {
    let in_fields = fields.and_then(json_error::in_entry);
    let in_error_field = || trace::root_cause(string_at(fields?, &["error", "err"])?);
    in_fields.or_else(in_error_field).or_else(|| trace::root_cause(entry.message()))
}

fn untyped_cause(message: &str, fields: Option<&Fields>, ids: &[String]) -> Option<Cause> {
    let in_field = fields.and_then(|fields| string_at(fields, &["error", "err", "reason"]));
    let line = cut(in_field.unwrap_or(message), 2 * MAX_ERROR_BYTES).lines().next()?;
    if trace::is_frame(line) || line == TRACEBACK || line.starts_with("Error raised from handler") {
        return None;
    }
    let reason = phrases::reason(line, &ids[..ids.len().min(MAX_LISTED_IDS)])?;
    Some(Cause::of_one(logged_error(None, &reason)))
}

/// .NET lists each of an aggregate's errors after its own first line.
fn inner_blocks(message: &str) -> impl Iterator<Item = &str> {
    let blocks = message.split_once("\n ---> ").map_or("", |(_, blocks)| blocks);
    blocks.split("\n ---> (Inner Exception #")
}

fn errors_by_id(message: &str, ids: &[String]) -> Vec<(String, LoggedError)> {
    let error_of = |block: &str| {
        let (_, rest) = block.lines().next()?.split_once("record: '")?;
        let (id, _) = rest.split_once('\'')?;
        Some((id.to_owned(), trace::root_cause(block)?.error))
    };
    if ids.len() < 2 { Vec::new() } else { inner_blocks(message).filter_map(error_of).collect() }
}
