//! The root cause in an error that was logged as JSON.

use serde_json::Value;

use super::{
    cause::{Cause, Scope, logged_error},
    entry::{Fields, string_at},
    trace::{self, TRACEBACK},
};

const NESTED_KEYS: &[&str] = &["cause", "reason", "error", "err", "exception", "thrown", "message"];
const TRACE_KEYS: &[&str] = &[
    "exception",
    "Exception",
    "exc_info",
    "stack_trace",
    "stackTrace",
    "stack",
    "error.stack_trace",
    "@x",
];
/// Go's names for an error that has no type of its own.
const NO_TYPE: &[&str] = &["errorString", "wrapError", "wrapErrors", "joinError", "fundamental"];

/// The error in the fields of a log entry. The JSON parser has already limited their depth.
pub fn in_entry(fields: &Fields) -> Option<Cause> {
    let type_keys = ["errorType", "error_type", "error.type"];
    let message_keys = ["errorMessage", "error_message", "error.message", "error", "message"];
    // With no type beside them, the last two are a logger's words and may be only a lead-in.
    let is_typed = string_at(fields, &type_keys).is_some();
    described(fields, &type_keys, if is_typed { &message_keys } else { &message_keys[..3] })
}

/// Inside an entry, `name` and `message` are the error's. At the top they are the logger's.
fn in_error(fields: &Fields) -> Option<Cause> {
    described(fields, &["errorType", "name", "type", "class"], &["errorMessage", "message"])
}

fn described(fields: &Fields, type_keys: &[&str], message_keys: &[&str]) -> Option<Cause> {
    let own = string_at(fields, message_keys).map(|message| {
        let class = string_at(fields, type_keys).filter(|class| !NO_TYPE.contains(class));
        // Ruby's runtime writes `Function<KeyError>`.
        let class =
            class.map(|it| it.strip_prefix("Function<").map_or(it, |it| it.trim_end_matches('>')));
        let lines: Vec<&str> = message.lines().collect();
        let whole =
            trace::with_more_lines(lines.first().unwrap_or(&""), lines.get(1..).unwrap_or(&[]));
        let inner = message.contains(TRACEBACK).then(|| trace::root_cause(message)).flatten();
        inner.unwrap_or_else(|| Cause::of_one(logged_error(class, &whole)))
    });
    if let (Some(wrapper), Some(Value::Array(errors))) = (&own, fields.get("recordErrors")) {
        let parts = errors.iter().map(|error| Some(in_error(error.as_object()?)?.error));
        let parts: Option<Vec<_>> = parts.collect();
        return Some(Cause::of_batch(wrapper.error.clone(), &parts.unwrap_or_default()));
    }
    if own.as_ref().is_some_and(|own| own.error.text.starts_with("FullBatchFailureError")) {
        return own.map(|own| Cause { scope: Scope::Mixed, ..own });
    }
    let nested = NESTED_KEYS.iter().find_map(|key| in_error(fields.get(*key)?.as_object()?));
    let traced =
        || TRACE_KEYS.iter().find_map(|key| trace::root_cause(fields.get(*key)?.as_str()?));
    nested.or_else(traced).or(own)
}
