//! Keeping the code and message of an error reply that an error quotes.

use std::sync::LazyLock;

use regex::Regex;

const MAX_KEPT: usize = 6;

// Keys are in lower case, and without `_`.
const ERROR_KEYS: &[&str] = &["error", "errorcode", "errormessage", "errors", "errortype", "fault"];
const CODE_KEYS: &[&str] =
    &["code", "declinecode", "errno", "errorcode", "errortype", "faultcode", "statuscode", "type"];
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

struct Field {
    key: String,
    value: String,
}

impl Field {
    fn is(&self, keys: &[&str]) -> bool {
        keys.contains(&self.key.as_str())
    }
}

/// `{"code": "expired_card", "message": "The charge failed"}`, if `dump` is an error reply.
pub fn summary(dump: &str) -> Option<String> {
    let fields = fields(dump);
    if !is_reply(&fields) {
        return None;
    }
    let kept: Vec<_> = fields.iter().filter_map(describe).take(MAX_KEPT).collect();
    (!kept.is_empty()).then(|| format!("{{{}}}", kept.join(", ")))
}

/// A payload can have a `message` or a `code` too, but then it has other fields beside them.
fn is_reply(fields: &[Field]) -> bool {
    let known = [ERROR_KEYS, CODE_KEYS, MESSAGE_KEYS, FIELD_KEYS, OTHER_KEYS];
    let is_known = |field: &&Field| known.iter().any(|keys| field.is(keys));
    let unknown = fields.len() - fields.iter().filter(is_known).count();
    let is_error = |field: &Field| {
        field.is(ERROR_KEYS) && !["null", "None", "false", "False", "[]"].contains(&&*field.value)
    };
    if fields.iter().any(is_error) {
        return 2 * unknown <= fields.len();
    }
    let says_why = |field: &Field| field.is(MESSAGE_KEYS) || field.key == "code";
    let has_name = fields.iter().any(|field| field.key == "name");
    unknown == 0 && !has_name && fields.iter().any(says_why)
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

/// The keys at every depth, as JSON, Python, Node or XML prints them. The value of a key that holds
/// an object is empty.
fn fields(dump: &str) -> Vec<Field> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(\[[^\[\]{}]*\])|([^,{}\[\]()\n]*)"#;
        let pattern = format!(
            r#"<([[:word:]]+)>([^<]*)|([^\s"'{{(\[,:=<>]+)["']?\s*(?::|=>?)\s*(?:{value})"#
        );
        Regex::new(&pattern).expect("the pattern is tested")
    });
    let is_escaped = dump.trim_start_matches(['[', '{', ' ']).starts_with('\\');
    let dump = if is_escaped { dump.replace("\\\"", "\"") } else { dump.to_owned() };
    // The attributes of an XML declaration are not the reply's.
    let dump =
        dump.strip_prefix("<?").and_then(|xml| xml.split_once("?>")).map_or(&*dump, |it| it.1);
    let field = |found: regex::Captures<'_>| {
        let mut groups = found.iter().skip(1).flatten().map(|group| group.as_str());
        let key = groups.next()?.to_ascii_lowercase().replace('_', "");
        Some(Field { key, value: groups.next()?.trim().to_owned() })
    };
    FIELD.captures_iter(dump).filter_map(field).collect()
}
