//! Letters in no known envelope: the usual names for a kind, an error and a trace.

use serde_json::Value;

use super::{Attributes, Inside};
use crate::diagnosis::{
    Trace,
    findings::{Findings, Rank, join_error},
};

/// Best first. Names are compared without case or separators, so `eventtype` is `event_type` too.
#[rustfmt::skip]
const KINDS: [&str; 15] = [
    "eventtype", "messagetype", "messagetypefullname", "detailtype", "eventname", "msgtype", "type",
    "typename", "event", "kind", "action", "command", "task", "actorname", "jobtype",
];
const ERRORS: [&str; 10] = [
    "errormessage",
    "exceptionmessage",
    "errormsg",
    "error",
    "exception",
    "err",
    "lasterror",
    "failurereason",
    "errors",
    "stacktrace",
];
const ERROR_CLASSES: [&str; 5] =
    ["errortype", "exceptiontype", "errorclass", "exceptionclass", "errorcode"];
const TRACES: [&str; 4] = ["traceparent", "xamzntraceid", "awstraceheader", "traceid"];
/// Where producers put what is about the message rather than in it.
const HEADERS: [&str; 5] = ["meta", "metadata", "header", "headers", "envelope"];
const NAME_MAX_BYTES: usize = 20;
const KIND_MAX_WORDS: usize = 4;

pub fn open_string(json: &mut Value, _: &mut Findings) -> Option<Inside> {
    json.as_str()?.trim_start().starts_with(['{', '[', '"']).then(|| Inside::take(json, ""))
}

pub fn read_attributes(attributes: &Attributes<'_>, found: &mut Findings) {
    let named = Named::of(attributes.pairs());
    // An attribute that names a type is deliberate; the payload's `type` may be any property.
    if found.kind.as_ref().is_none_or(|(rank, _)| *rank < Rank::Declared) {
        found.kind(Rank::Usual, named.first(&KINDS).filter(is_kind));
    }
    found.error(
        Rank::Usual,
        named.first(&ERROR_CLASSES).map(as_code).as_deref(),
        named.first(&ERRORS),
    );
    found.trace(named.first(&TRACES));
    read_datadog(&attributes.json("_datadog").unwrap_or_default(), found);
}

pub fn read_json(json: &Value, found: &mut Findings) {
    let top = fields(json);
    for object in std::iter::once(&top).chain(&top.first(&HEADERS).map(fields)) {
        if found.kind.as_ref().is_none_or(|(rank, _)| *rank < Rank::Usual) {
            found.kind(Rank::Usual, object.all(&KINDS).filter_map(Value::as_str).find(is_kind));
        }
        found.error(Rank::Usual, None, error_among(object).as_deref());
        found.trace(object.all(&TRACES).find_map(Value::as_str));
    }
    read_datadog(&json["_datadog"], found);
}

/// The root element names the kind.
pub fn read_xml(xml: &str, found: &mut Findings) {
    let root = xml.split('<').skip(1).find(|tag| !tag.starts_with(['?', '!']));
    let name =
        root.and_then(|tag| tag.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next());
    found.kind(Rank::Usual, name.filter(is_kind));
}

/// The error that a payload or a log record carries among its other fields.
pub fn error_in(json: &Value) -> Option<String> {
    error_among(&fields(json))
}

fn error_among(fields: &Named<&Value>) -> Option<String> {
    let describe = |value: &Value| match value.get(0).unwrap_or(value) {
        Value::String(text) => Some(text.clone()),
        other => describe_error(other),
    };
    let message = fields.all(&ERRORS).find(|it| !it.is_null()).and_then(describe);
    join_error(fields.first(&ERROR_CLASSES).and_then(code).as_deref(), message.as_deref())
}

/// An object that is known to be an error, so that its `type` and `message` are the error's.
pub fn error_in_object(json: &Value) -> Option<String> {
    error_in(json).or_else(|| describe_error(json))
}

fn describe_error(json: &Value) -> Option<String> {
    let fields = fields(json);
    let find = |names: &[&str]| fields.first(names);
    let class = find(&["errortype", "type", "name", "class"]).and_then(code);
    let status = find(&["code", "errorcode", "statuscode", "status"]).and_then(code);
    let label = [class, status].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let message = find(&["errormessage", "message", "msg", "detail", "reason", "description"]);
    join_error(Some(&label), message.and_then(Value::as_str))
}

fn code(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(as_code(text)),
        // Zero is how many systems say "no error".
        Value::Number(number) if number.as_u64() != Some(0) => Some(as_code(&number.to_string())),
        _ => None,
    }
}

/// Labels a code that has digits, which would otherwise be taken for an id.
fn as_code(text: &str) -> String {
    let is_numbered = text.contains(|c: char| c.is_ascii_digit()) && text.len() <= 16;
    if is_numbered { format!("code {text}") } else { text.to_owned() }
}

fn read_datadog(carrier: &Value, found: &mut Findings) {
    found.trace(carrier["traceparent"].as_str());
    let id = carrier["x-datadog-trace-id"].as_str().and_then(|id| id.parse().ok());
    found.trace = found.trace.take().or(id.map(Trace::Datadog));
}

/// A sentence under `event` or `action` is data, and must not be shown as the kind.
fn is_kind(text: &&str) -> bool {
    !text.is_empty()
        && text.len() <= 200
        && text.split(' ').count() <= KIND_MAX_WORDS
        && !text.contains(['{', '\n'])
}

fn fields(json: &Value) -> Named<&Value> {
    Named::of(json.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value)))
}

/// Values under their names, less case and separators. Longer names are none of the usual ones.
struct Named<T>(Vec<([u8; NAME_MAX_BYTES], usize, T)>);

impl<T: Copy> Named<T> {
    fn of<'n>(pairs: impl Iterator<Item = (&'n str, T)>) -> Self {
        let named = pairs.filter_map(|(name, value)| {
            let mut plain = [0; NAME_MAX_BYTES];
            let mut length = 0;
            for byte in name.bytes().filter(u8::is_ascii_alphanumeric) {
                *plain.get_mut(length)? = byte.to_ascii_lowercase();
                length += 1;
            }
            Some((plain, length, value))
        });
        Self(named.collect())
    }

    /// In the order of `names`.
    fn all(&self, names: &[&str]) -> impl Iterator<Item = T> {
        names.iter().flat_map(|name| {
            let is_it = |(plain, length, _): &&([u8; _], usize, T)| {
                *length == name.len() && plain[..*length] == *name.as_bytes()
            };
            self.0.iter().filter(is_it).map(|(.., value)| *value)
        })
    }

    fn first(&self, names: &[&str]) -> Option<T> {
        self.all(names).next()
    }
}
