//! Letters in no known envelope: the usual names for a kind, an error and a trace.

use std::borrow::Cow;

use serde_json::Value;

use super::{Attributes, Inside, named::Named};
use crate::diagnosis::{
    Trace,
    findings::{Findings, Rank, join_error},
    name,
};

/// Best first. Names are compared without case or separators, so `eventtype` is `event_type` too.
#[rustfmt::skip]
const KINDS: [&str; 15] = [
    "eventtype", "messagetype", "messagetypefullname", "detailtype", "eventname", "msgtype", "type",
    "typename", "event", "kind", "action", "command", "task", "actorname", "jobtype",
];
/// Version 1 did not know these. They come last, so that they replace no kind that it found.
const ADDED_KINDS: [&str; 3] = ["notificationtype", "taskname", "jobname"];
/// Several words under one of these are an instruction or someone's note, and not a label.
const ONE_WORD_KINDS: [&str; 4] = ["command", "task", "taskname", "jobname"];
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

pub fn open_string(json: &mut Value, _: &mut Findings) -> Option<Inside> {
    json.as_str()?.trim_start().starts_with(['{', '[', '"']).then(|| Inside::take(json, ""))
}

pub fn read_attributes(attributes: &Attributes<'_>, found: &mut Findings) {
    let named = Named::of(attributes.pairs());
    // An attribute that names a type is deliberate; the payload's `type` may be any property.
    found.released.kind(Rank::Usual, named.first(&KINDS).filter(was_kind));
    found.current.kind(Rank::Usual, kind_among(&named, &KINDS, Some).as_deref());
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
        if found.released.lacks_kind() {
            let kind = object.all(&KINDS).filter_map(Value::as_str).find(was_kind);
            found.released.kind(Rank::Usual, kind);
        }
        if found.current.lacks_kind() {
            found.current.kind(Rank::Usual, kind_among(object, &KINDS, Value::as_str).as_deref());
        }
        found.error(Rank::Usual, None, error_among(object).as_deref());
        found.trace(object.all(&TRACES).find_map(Value::as_str));
    }
    if found.current.lacks_kind() {
        let kind = kind_among(&top, &ADDED_KINDS, Value::as_str).or_else(|| nest_pattern(json));
        found.current.kind(Rank::Usual, kind.as_deref());
    }
    read_datadog(&json["_datadog"], found);
}

/// The first value under one of `keys` that is a name.
fn kind_among<'v, T: Copy>(
    named: &Named<T>,
    keys: &[&str],
    text_of: fn(T) -> Option<&'v str>,
) -> Option<Cow<'v, str>> {
    keys.chunks(1).find_map(|key| {
        named.all(key).filter_map(text_of).find_map(|text| {
            if ONE_WORD_KINDS.contains(&key[0]) {
                name::identifier(text)
            } else {
                name::label(text)
            }
        })
    })
}

/// A packet of Nest's is `{pattern, data}`, and its pattern is a name or `{cmd: name}`.
fn nest_pattern(json: &Value) -> Option<Cow<'_, str>> {
    let pattern = json.get("data").and(json.get("pattern"))?;
    name::identifier(pattern.as_str().or(pattern["cmd"].as_str())?)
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

/// What version 1 took for a kind.
pub(super) fn was_kind(text: &&str) -> bool {
    !text.is_empty()
        && text.len() <= 200
        && text.split(' ').count() <= 4
        && !text.contains(['{', '\n'])
}

fn fields(json: &Value) -> Named<&Value> {
    Named::of(json.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value)))
}
