//! A message's attributes, as envelopes read them.

use serde_json::Value;

use crate::{Attribute, Letter, diagnosis::json::parse_detail};

/// The attributes that are text, whether SQS, SNS or a Lambda event spelled them.
pub struct Attributes<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Attributes<'a> {
    pub fn of_letter(letter: &'a Letter) -> Self {
        let text =
            |it: &'a Attribute| Some((it.name.as_str(), str::from_utf8(it.value.as_bytes()).ok()?));
        Self(letter.message_attributes.iter().filter_map(text).collect())
    }

    pub fn of_json(json: &'a Value) -> Self {
        let text = |(name, attribute): (&'a String, &'a Value)| {
            let value = attribute["Value"].as_str().or(attribute["stringValue"].as_str())?;
            Some((name.as_str(), value))
        };
        Self(json.as_object().into_iter().flatten().filter_map(text).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().copied()
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    /// In any letter case.
    pub fn like(&self, name: &str) -> Option<&'a str> {
        let in_any_case = || {
            self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
        };
        self.get(name).or_else(in_any_case)
    }

    pub(super) fn json(&self, name: &str) -> Option<Value> {
        parse_detail(self.get(name)?)
    }
}
