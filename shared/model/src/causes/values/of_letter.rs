//! A letter's own values, by path.

use std::sync::Arc;

use serde_json::Value;

use super::{dumps::without_dumps, ids::Ids, index::Index, mentions::mentions};
use crate::{
    AttributeValue, Letter,
    causes::pattern::ordinary::has_ordinary_word,
    diagnosis::{self, token},
};

/// The rest of a longer error is dropped.
const ERROR_MAX_BYTES: usize = 8_000;
/// Values that lie deeper go by the path of what holds them.
const PATH_MAX_BYTES: usize = 100;
const KEY_MAX_BYTES: usize = 60;
const NAME_MAX_WORDS: usize = 4;
/// The path of a body that has no fields.
const BODY: &str = "body";
/// Besides white space, they separate the values in CSV, XML, forms and broken JSON.
const SEPARATORS: &str = ",;|&=:\"<>{}[]()，。、：";

/// Has no `Debug`, so that a value cannot slip into a log.
#[derive(Default)]
pub struct Values {
    index: Index,
    ids: Ids,
}

/// A string may hold JSON of its own. One within that is taken as text, to keep parsing linear.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layer {
    Payload,
    InString,
}

impl Values {
    /// From the payload inside its envelopes, the message attributes and the message id.
    pub fn of(letter: &Letter) -> Self {
        let mut values = Self::default();
        match diagnosis::payload(letter) {
            Some(Value::String(text)) => values.add_text(&BODY.into(), &text),
            Some(json) => values.add_json(&BODY.into(), &json, Layer::Payload),
            None => values.add_body_text(letter),
        }
        for attribute in &letter.message_attributes {
            if let AttributeValue::Text(text) = &attribute.value
                && !names_error(&attribute.name)
            {
                let path = child(&"attributes".into(), &attribute.name);
                values.add_string(&path, text, Layer::Payload);
            }
        }
        values.index.add_value(&"messageId".into(), &letter.message_id);
        values
    }

    /// The error with a path for each of the letter's values, as in `no account for
    /// ‹customer.name›`, and with `{…}` for any dump of a payload or an object.
    pub fn replace_in(&self, error: &str) -> String {
        let mut error = without_dumps(&shorten(error));
        let mentions = mentions(&error, &self.index);
        // The owner can say that any field holds the error, which is then a value too.
        if let [only] = &mentions[..]
            && only.span.start == 0
            && !error[only.span.end..].contains(char::is_alphanumeric)
            && error.contains(' ')
            && has_ordinary_word(&error)
        {
            return error;
        }
        for mention in mentions.into_iter().rev() {
            error.replace_range(mention.span, &format!("‹{}›", mention.path));
        }
        error
    }

    /// Up to five values that look like ids, with the most distinctive first. The message id is not
    /// among them.
    pub fn ids(&self) -> Vec<String> {
        self.ids.best().to_vec()
    }

    fn add_json(&mut self, path: &Arc<str>, json: &Value, layer: Layer) {
        match json {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => self.add(path, &number.to_string()),
            Value::String(text) => self.add_string(path, text, layer),
            Value::Array(items) => {
                let path = extended(path, "[]");
                items.iter().for_each(|item| self.add_json(&path, item, layer));
            }
            Value::Object(fields) => {
                for (key, value) in fields.iter().filter(|(key, _)| !names_error(key)) {
                    let path = child(path, key);
                    if is_field_name(key) {
                        self.index.add_field_name(key);
                    } else {
                        self.add(&path, key);
                    }
                    self.add_json(&path, value, layer);
                }
            }
        }
    }

    fn add_string(&mut self, path: &Arc<str>, text: &str, layer: Layer) {
        let could_be_json = layer == Layer::Payload && text.starts_with(['{', '[']);
        match could_be_json.then(|| diagnosis::parse_body(text)).flatten() {
            Some(json) => self.add_json(path, &json, Layer::InString),
            None => self.add(path, text),
        }
    }

    fn add_body_text(&mut self, letter: &Letter) {
        let path = BODY.into();
        // Only the start of a text that is inside an envelope can be had.
        if let Some(Value::String(text)) = diagnosis::sample(letter) {
            self.add_text(&path, &text);
        }
        if diagnosis::parse_body(&letter.body).is_none() {
            self.add_text(&path, &letter.body);
        }
    }

    fn add_text(&mut self, path: &Arc<str>, text: &str) {
        self.add(path, text);
        for word in text.split(|c: char| c.is_whitespace() || SEPARATORS.contains(c)) {
            self.add(path, word);
        }
    }

    fn add(&mut self, path: &Arc<str>, value: &str) {
        self.index.add_value(path, value);
        self.ids.consider(path, value);
        // An error may give only the first or the last part of a name.
        if (2..=NAME_MAX_WORDS).contains(&value.split(' ').take(NAME_MAX_WORDS + 1).count()) {
            for word in value.split(' ').filter(|word| word.starts_with(char::is_uppercase)) {
                self.index.add_value(path, word);
            }
        }
    }
}

/// The word that the cut falls in goes too, since half a value would not be recognised.
fn shorten(error: &str) -> String {
    if error.len() <= ERROR_MAX_BYTES {
        return error.to_owned();
    }
    let start = &error[..error.floor_char_boundary(ERROR_MAX_BYTES)];
    let words = start.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    format!("{}…", if words.is_empty() { start } else { words })
}

fn child(path: &Arc<str>, key: &str) -> Arc<str> {
    let key = if is_field_name(key) { key } else { "*" };
    if **path == *BODY { key.into() } else { extended(path, &format!(".{key}")) }
}

fn extended(path: &Arc<str>, step: &str) -> Arc<str> {
    if path.len() + step.len() > PATH_MAX_BYTES {
        return Arc::clone(path);
    }
    format!("{path}{step}").into()
}

/// The keys of a map by id or by address are values.
fn is_field_name(key: &str) -> bool {
    (1..=KEY_MAX_BYTES).contains(&key.len())
        && key.chars().all(|c| c.is_alphanumeric() || "_-.$@".contains(c))
        && !token::is_id(key)
}

/// A letter that carries its own error must not have it replaced by `‹errorMessage›`.
fn names_error(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace("default", "");
    key == "err"
        || ["error", "exception", "failure", "fault", "stacktrace"]
            .iter()
            .any(|it| key.contains(it))
}
