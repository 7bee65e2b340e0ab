//! What differs between a letter and its edit, in all that decides what is sent and where.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{Attribute, AttributeValue, Record};
use serde_json::{Value, json, value::RawValue};

/// Each level is parsed once more, so this keeps the time linear. Deeper values are compared whole.
const MAX_DEPTH: usize = 16;
const LISTED_MAX_CHANGES: usize = 10;
/// The others are set by SQS, whatever the file says.
const SENT_SYSTEM_ATTRIBUTES: [&str; 2] = ["MessageGroupId", "AWSTraceHeader"];

/// It has no `Debug`, since it holds a letter's values.
pub struct Change {
    /// `$.items[0].sku` in a JSON body, and otherwise the field of `dlo letters`.
    pub path: String,
    /// JSON text. Nothing, if the value was added.
    pub before: Option<String>,
    /// Nothing, if it was removed.
    pub after: Option<String>,
}

#[derive(Default)]
pub struct Changes {
    /// The first few.
    pub listed: Vec<Change>,
    pub unlisted: u64,
    /// The first place that was JSON and no longer is, and the parser's complaint.
    pub broken_json: Option<(String, String)>,
}

impl Changes {
    /// Nothing, if the same message would be sent. There are none listed if only the layout of its
    /// JSON differs.
    pub fn between(original: &Record<'_>, edit: &Record<'_>) -> Option<Self> {
        let mut changes = Self::default();
        let (before, after) = (fields(original), fields(edit));
        for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (before.get(name), after.get(name));
            changes.note(name, before.map(String::as_str), after.map(String::as_str));
        }
        match (parse(&original.body), parse(&edit.body)) {
            (Ok(before), Ok(after)) => changes.compare("$", before, after, MAX_DEPTH),
            (before, after) => {
                if let (Ok(_), Err(error)) = (before, after) {
                    changes.broken_json = Some(("body".to_owned(), error.to_string()));
                }
                let [before, after] = [original, edit].map(|it| json!(it.body).to_string());
                changes.note("body", Some(&before), Some(&after));
            }
        }
        (original.body != edit.body || !changes.listed.is_empty()).then_some(changes)
    }

    /// It works on text and not on parsed values, so that a number which `jq` rounded is seen.
    fn compare(&mut self, path: &str, before: &str, after: &str, depth: usize) {
        if before == after {
            return;
        }
        if depth == 0 {
            return self.note(path, Some(before), Some(after));
        }
        if let Some((old, new)) = both::<BTreeMap<String, &RawValue>>(before, after) {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                self.compare_members(&member(path, key), old.get(key), new.get(key), depth);
            }
        } else if let Some((old, new)) = both::<Vec<&RawValue>>(before, after) {
            for at in 0..old.len().max(new.len()) {
                self.compare_members(&format!("{path}[{at}]"), old.get(at), new.get(at), depth);
            }
        } else if let Some((old, new)) = both::<String>(before, after) {
            // An envelope, such as that of SNS, holds its payload as JSON in a string.
            match (parse(&old).ok().filter(|json| json.starts_with(['{', '['])), parse(&new)) {
                _ if old == new => {}
                (Some(old), Ok(new)) => self.compare(path, old, new, depth - 1),
                (Some(_), Err(error)) => {
                    self.broken_json.get_or_insert_with(|| (path.to_owned(), error.to_string()));
                    self.note(path, Some(before), Some(after));
                }
                (None, _) => self.note(path, Some(before), Some(after)),
            }
        } else {
            self.note(path, Some(before), Some(after));
        }
    }

    fn compare_members(
        &mut self,
        path: &str,
        before: Option<&&RawValue>,
        after: Option<&&RawValue>,
        depth: usize,
    ) {
        match (before.map(|raw| raw.get()), after.map(|raw| raw.get())) {
            (Some(before), Some(after)) => self.compare(path, before, after, depth - 1),
            (before, after) => self.note(path, before, after),
        }
    }

    fn note(&mut self, path: &str, before: Option<&str>, after: Option<&str>) {
        if before == after {
            return;
        }
        if self.listed.len() < LISTED_MAX_CHANGES {
            let (before, after) = (before.map(str::to_owned), after.map(str::to_owned));
            self.listed.push(Change { path: path.to_owned(), before, after });
        } else {
            self.unlisted += 1;
        }
    }
}

/// All but the body, as JSON text by path.
fn fields(record: &Record<'_>) -> BTreeMap<String, String> {
    let mut fields = BTreeMap::<_, Value>::new();
    fields.extend(
        record.source_queue_arn.as_ref().map(|arn| ("source_queue_arn".into(), json!(arn))),
    );
    for name in SENT_SYSTEM_ATTRIBUTES {
        let value = record.system_attributes.get(name);
        fields.extend(value.map(|value| (member("system_attributes", name), json!(value))));
    }
    for attribute @ Attribute { name, data_type, value } in record.message_attributes.iter() {
        let path = member("message_attributes", name);
        if data_type != "String" {
            fields.insert(format!("{path}.data_type"), json!(data_type));
        }
        let value = match value {
            AttributeValue::Text(text) => json!(text),
            AttributeValue::Binary(_) => json!(attribute)["binary_value"].take(),
        };
        fields.insert(path, value);
    }
    fields.into_iter().map(|(path, value)| (path, value.to_string())).collect()
}

fn parse(text: &str) -> serde_json::Result<&str> {
    serde_json::from_str(text).map(RawValue::get)
}

fn both<'a, T: serde::Deserialize<'a>>(before: &'a str, after: &'a str) -> Option<(T, T)> {
    Some((serde_json::from_str(before).ok()?, serde_json::from_str(after).ok()?))
}

/// As `--path` would take it. A long key is cut, since every path below it repeats it.
fn member(path: &str, key: &str) -> String {
    const KEY_MAX_CHARS: usize = 256;
    let key = dlo_model::text::clip(key, KEY_MAX_CHARS);
    let is_plain = key.starts_with(|c: char| !c.is_ascii_digit())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { format!("{path}.{key}") } else { format!("{path}[{}]", json!(key)) }
}
