//! Keeping the code and message of an error reply that an error quotes.

use super::fields::{Field, fields};
use crate::{causes::pattern::ordinary::is_ordinary, diagnosis::token};

const MAX_KEPT: usize = 6;

// Keys are in lower case, and without `_`.
const ERROR_KEYS: &[&str] = &["error", "errorcode", "errormessage", "errors", "errortype", "fault"];
const CODE_KEYS: &[&str] = &[
    "code",
    "declinecode",
    "errno",
    "errorcode",
    "errortype",
    "faultcode",
    "kind",
    "statuscode",
    "type",
];
#[rustfmt::skip]
const MESSAGE_KEYS: &[&str] = &[
    "detail", "error", "errordescription", "errormessage", "errors", "faultstring", "message", "msg",
    "reason", "title",
];
const FIELD_KEYS: &[&str] = &["field", "instancepath", "loc", "missingproperty", "param", "path"];
/// Replies and validators also have these, whose values are not kept.
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "details", "docurl", "documentationurl", "exact", "expected", "format", "hostid", "inclusive",
    "input", "instance", "keys", "keyword", "maximum", "minimum", "name", "ok", "options", "origin",
    "params", "pattern", "received", "requestid", "schemapath", "status", "success", "timestamp",
    "traceid", "url", "validation", "values",
];

/// `{"code": "expired_card", "message": "The charge failed"}`, if `dump` is an error reply.
pub fn summary(text_before: &str, dump: &str) -> Option<String> {
    let fields = fields(dump);
    let kept: Vec<_> = if is_reply(text_before, &fields) {
        fields.iter().filter_map(describe).take(MAX_KEPT).collect()
    } else {
        fields.iter().map_while(describe_complaint).take(MAX_KEPT).collect()
    };
    (!kept.is_empty()).then(|| format!("{{{}}}", kept.join(", ")))
}

/// A payload can have a `message` or a `code` too, so those alone do not make a reply.
fn is_reply(text_before: &str, fields: &[Field]) -> bool {
    let known = [ERROR_KEYS, CODE_KEYS, MESSAGE_KEYS, FIELD_KEYS, OTHER_KEYS];
    let is_known = |field: &&Field| known.iter().any(|keys| field.is(keys));
    let unknown = fields.len() - fields.iter().filter(is_known).count();
    let is_error = |field: &Field| {
        field.is(ERROR_KEYS) && !["null", "None", "false", "False", "[]"].contains(&&*field.value)
    };
    if fields.iter().any(is_error) {
        return 2 * unknown <= fields.len();
    }
    let has = |key: &str| fields.iter().any(|field| field.key == key);
    let has_message = fields.iter().any(|field| field.is(MESSAGE_KEYS));
    let is_telling = |field: &Field| {
        is_failure_status(&field.value)
            || ((field.is(MESSAGE_KEYS) || field.key == "code") && is_ordinary(&field.value))
    };
    let tells_of_failure = (has("code") && has_message)
        || fields.iter().any(is_telling)
        || text_before.split(|c: char| !c.is_alphanumeric()).any(is_failure_status);
    unknown == 0 && !has("name") && tells_of_failure
}

fn is_failure_status(word: &str) -> bool {
    word.parse::<u16>().is_ok_and(|status| (400..600).contains(&status))
}

/// Django and marshmallow list what is wrong by field: `{'sku': ['This field is required.']}`.
fn describe_complaint(field: &Field) -> Option<String> {
    let text = without_list_marks(&field.value);
    let is_complaint = field.value.starts_with('[') && text.ends_with('.') && is_ordinary(text);
    (is_complaint && !token::is_id(&field.name))
        .then(|| format!(r#""field": "{}", "message": "{}""#, field.name, text.replace('"', "'")))
}

fn describe(field: &Field) -> Option<String> {
    let value = field.value.as_str();
    let words = || value.split(|c: char| !c.is_alphanumeric() && c != '_');
    let (label, text) = if field.is(CODE_KEYS) {
        ("code", value.to_owned())
    } else if field.key == "status" && value.parse::<u16>().is_ok() {
        ("status", value.to_owned())
    } else if field.is(MESSAGE_KEYS) {
        ("message", without_list_marks(value).to_owned())
    } else if field.is(FIELD_KEYS) && (field.key != "path" || !value.starts_with('/')) {
        let names = words().filter(|word| word.starts_with(char::is_alphabetic));
        ("field", names.collect::<Vec<_>>().join("."))
    } else {
        return None;
    };
    // A message can hold a dump of its own.
    let text = text.split(['{', '[']).next().unwrap_or_default().trim();
    let text = text.replace("\\\"", "'").replace('"', "'");
    (!text.is_empty()).then(|| format!("\"{label}\": \"{text}\""))
}

/// The text of `["Out of stock"]`.
fn without_list_marks(value: &str) -> &str {
    let list = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    list.map_or(value, |list| list.trim().trim_matches(['"', '\'']))
}
