//! A sample payload with its values, less the sensitive ones.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{
    Disclosure, Masker,
    named::{SECRET_NAMES, SECRET_SUFFIXES},
    settings::plain,
};
use crate::{Safe, human};

/// Keys that hold personal data with no form to know it by. They are matched without separators.
const PERSONAL_NAMES: &str = "email|phone|mobile|iban|birth|passport|address|street|postcode|\
    postalcode|zipcode|(?:card|account|routing)(?:number|no)|(?:tax|national)id|\
    (?:first|last|full|given|family|middle|sur|user|customer|holder)name|\
    ^(?:name|dob|pin|otp|pan|card|zip|tel|ip|auth|jwt|key|session)$";

static SENSITIVE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let secret = format!("(?:{SECRET_NAMES})s?(?:{SECRET_SUFFIXES})*$");
    Regex::new(&format!("password|secret|{secret}|{PERSONAL_NAMES}"))
        .expect("built-in patterns are tested")
});

impl Masker {
    pub fn payload(&self, sample: &Value, max_chars: usize) -> Safe {
        match sample {
            Value::String(text) => self.block(text, max_chars),
            json => Safe::vouch(human::clip(&format!("{:#}", self.masked(json)), max_chars)),
        }
    }

    /// The value at `path` on one line. Nothing, unless the owner allows it and it is not sensitive.
    pub(crate) fn value(&self, path: &str, value: &Value, max_chars: usize) -> Option<Safe> {
        let is_sensitive = path.split(['.', ':']).any(|key| self.is_sensitive(key));
        if self.disclosure < Disclosure::Masked || is_sensitive {
            return None;
        }
        let masked = self.masked(value);
        Some(
            self.line(
                &masked.as_str().map_or_else(|| masked.to_string(), str::to_owned),
                max_chars,
            ),
        )
    }

    /// The JSON text of the value at `path`, uncut, for the terminal of someone who may read the
    /// letter. A scalar keeps its quotes and its digits, since those may be what was edited.
    pub fn edited_value(&self, path: &str, json: &str) -> Safe {
        let is_sensitive = path.split(['.', '[', ']', '"']).any(|key| self.is_sensitive(key));
        Safe::vouch(match serde_json::from_str(json) {
            _ if is_sensitive || self.disclosure < Disclosure::Shape => "[masked]".to_owned(),
            Ok(Value::String(text)) => Value::from(self.mask(&text)).to_string(),
            Ok(nested @ (Value::Array(_) | Value::Object(_))) => self.masked(&nested).to_string(),
            _ => self.mask(json),
        })
    }

    fn masked(&self, json: &Value) -> Value {
        match json {
            Value::Null | Value::Bool(_) => json.clone(),
            Value::Number(number) => match self.mask(&number.to_string()) {
                masked if masked == number.to_string() => json.clone(),
                masked => masked.into(),
            },
            Value::String(text) if is_encoded(text) => "[encoded]".into(),
            Value::String(text) => self.mask(text).into(),
            Value::Array(items) => items.iter().map(|item| self.masked(item)).collect(),
            Value::Object(fields) => (fields.iter())
                .map(|(key, value)| {
                    let is_hidden = self.is_sensitive(key) && !value.is_null();
                    (self.mask(key), if is_hidden { "[masked]".into() } else { self.masked(value) })
                })
                .collect(),
        }
    }

    fn is_sensitive(&self, key: &str) -> bool {
        let key = plain(key);
        SENSITIVE_KEY.is_match(&key) || self.keys.iter().any(|own| key.ends_with(&own.plain))
    }
}

/// Base64, and JSON or serialised PHP in a string, have keys and values that the rules cannot see.
fn is_encoded(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let is_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_nested =
        ["{\"", "[{", "O:", "a:"].iter().any(|start| text.starts_with(start)) && text.contains('"');
    is_nested || (text.len() >= 32 && text.bytes().all(is_base64) && !is_hex)
}
