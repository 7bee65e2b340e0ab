//! One thing that a consumer logged, whether as text, as JSON or as `key=value` pairs.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{
    cause::{Pattern, cut, pattern},
    prefix::{Level, Prefix},
    reading::LogEvent,
};

/// Only this much of an event is read.
pub const MAX_EVENT_BYTES: usize = 256 * 1024;

const LEVEL_KEYS: &[&str] =
    &["level", "log_level", "levelname", "severity", "log.level", "LogLevel", "Level", "@l"];
const THREAD_KEYS: &[&str] = &["thread", "thread_name", "threadName", "process.thread.name", "tid"];
const REQUEST_KEYS: &[&str] = &["function_request_id", "AWSRequestId"];
pub const MESSAGE_KEYS: &[&str] = &["message", "msg", "Message", "event", "@m"];

pub type Fields = Map<String, Value>;

pub struct Entry {
    pub at: Timestamp,
    /// With its prefix, and with the lines of its trace once they are joined to it.
    pub text: String,
    pub prefix: Prefix,
    pub fields: Option<Fields>,
    /// Its trace is mixed up with another's, so it proves nothing about either.
    pub is_tangled: bool,
}

impl Entry {
    pub fn of(event: &LogEvent) -> Self {
        let mut text = cut(&event.text, MAX_EVENT_BYTES).to_owned();
        let mut fields = json_object(&text);
        if let Some(line) = fields.as_ref().and_then(routed_line) {
            line.clone_into(&mut text);
            fields = json_object(&text);
        }
        // Lambda's runtimes keep a trace in one event with `\r`, and indent it with `\u{a0}`.
        if text.contains(['\r', '\u{a0}']) {
            text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
        }
        if text.contains('\u{1b}') {
            text = COLOUR.replace_all(&text, "").into_owned();
        }
        text.truncate(text.trim_end().len());
        let fields = fields.or_else(|| key_value_pairs(&text));
        let prefix = fields.as_ref().map_or_else(|| Prefix::of(&text), prefix_in);
        Self { at: event.at, text, prefix, fields, is_tangled: false }
    }

    pub fn message(&self) -> &str {
        match &self.fields {
            Some(fields) => string_at(fields, MESSAGE_KEYS).unwrap_or_default(),
            None => self.text[self.prefix.length..].trim_start(),
        }
    }

    /// Whether a logger began a new entry here. The lines of a trace have no prefix.
    pub fn has_prefix(&self) -> bool {
        self.prefix.length > 0 || self.fields.is_some()
    }
}

static COLOUR: Pattern = Pattern::new(|| pattern("\u{1b}\\[[0-9;]*m"));
static PAIR: Pattern =
    Pattern::new(|| pattern(r#"([A-Za-z_.]+)=(?:("(?:[^"\\]|\\.)*")|([^ \n]*))"#));

pub fn json_object(text: &str) -> Option<Fields> {
    text.starts_with('{').then(|| serde_json::from_str(text).ok()).flatten()
}

/// The first of `keys` that holds a string.
pub fn string_at<'a>(fields: &'a Fields, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| fields.get(*key)?.as_str())
}

/// The consumer's own line, inside what a router such as Fluent Bit wrapped around it.
fn routed_line(fields: &Fields) -> Option<&str> {
    string_at(fields, &["log"]).filter(|_| string_at(fields, LEVEL_KEYS).is_none())
}

fn key_value_pairs(text: &str) -> Option<Fields> {
    if !["time=", "ts=", "level="].iter().any(|key| text.starts_with(key)) {
        return None;
    }
    let pairs = PAIR.captures_iter(text).map(|pair| {
        let quoted = pair.get(2).and_then(|value| serde_json::from_str(value.as_str()).ok());
        let bare = pair.get(3).map_or("", |value| value.as_str());
        (pair[1].to_owned(), quoted.unwrap_or_else(|| Value::from(bare)))
    });
    Some(pairs.collect())
}

fn prefix_in(fields: &Fields) -> Prefix {
    // Pino and Bunyan number their levels.
    let numbered = fields.get("level").and_then(Value::as_u64).map(|number| match number {
        50..=60 => Level::Error,
        40 => Level::Warning,
        _ => Level::Info,
    });
    // An application may have a `requestId` of its own, but Lambda's comes with these two.
    let is_lambdas = fields.contains_key("timestamp") && fields.contains_key("level");
    let request_id = string_at(fields, REQUEST_KEYS)
        .or_else(|| string_at(fields, &["requestId"]).filter(|_| is_lambdas));
    let thread = THREAD_KEYS.iter().find_map(|key| fields.get(*key));
    Prefix {
        level: string_at(fields, LEVEL_KEYS).and_then(Level::named).or(numbered),
        thread: thread.map(Value::to_string).unwrap_or_default(),
        request_id: request_id.map(str::to_owned),
        length: 0,
    }
}
