//! Where the owner says a letter's kind or error is.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::envelopes::Attributes;
use crate::Letter;

/// `attr:Name`, a JSON path such as `$.meta.event`, or a bare name, which may be either.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Selector {
    text: String,
    attribute: Option<String>,
    path: Option<JsonPath>,
}

impl FromStr for Selector {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str =
            "a JSON path such as `$.meta.event`, or an attribute such as `attr:Event`";
        let text = text.trim();
        if let Some((prefix, name)) = text.split_once(':')
            && ["attr", "attribute"].contains(&prefix.trim().to_ascii_lowercase().as_str())
        {
            let name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
            return Ok(Self {
                text: text.to_owned(),
                attribute: Some(name.ok_or(EXPECTED)?),
                path: None,
            });
        }
        let steps = text.trim_start_matches('$').trim_start_matches('.');
        let path = match steps {
            _ if steps.starts_with('[') => format!("${steps}"),
            _ if steps.contains(['[', '*']) => format!("$.{steps}"),
            _ if steps.split('.').any(str::is_empty) => return Err(EXPECTED),
            // Quoted, because strict JSONPath refuses `$.detail-type`.
            _ => format!("$['{}']", steps.replace('.', "']['")),
        };
        let path = JsonPath::parse(&path).map_err(|_| EXPECTED)?;
        Ok(Self {
            text: text.to_owned(),
            attribute: (steps == text).then(|| text.to_owned()),
            path: Some(path),
        })
    }
}

impl TryFrom<String> for Selector {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Selector> for String {
    fn from(selector: Selector) -> Self {
        selector.text
    }
}

impl Selector {
    /// The text, number or boolean that it selects among a letter's attributes or in its payload.
    pub(crate) fn value_in(&self, letter: &Letter, payload: Option<&Value>) -> Option<String> {
        self.in_attributes(&Attributes::of_letter(letter)).or_else(|| {
            match self.path.as_ref()?.query(payload?).first()? {
                Value::String(text) => Some(text.clone()),
                scalar @ (Value::Number(_) | Value::Bool(_)) => Some(scalar.to_string()),
                _ => None,
            }
        })
    }

    /// As a shape spells it: `tenant.id`.
    pub(crate) fn name(&self) -> &str {
        self.text.trim_start_matches('$').trim_start_matches('.')
    }

    pub(super) fn in_attributes(&self, attributes: &Attributes<'_>) -> Option<String> {
        attributes.like(self.attribute.as_deref()?).map(str::to_owned)
    }

    pub(super) fn in_json(&self, json: &Value) -> Option<String> {
        match self.path.as_ref()?.query(json).first()? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            // So that a numeric code is not taken for a count, and ignored.
            Value::Number(code) => Some(format!("code {code}")),
            other @ Value::Object(_) => super::envelopes::usual::error_in_object(other),
            other => other.as_array()?.first()?.as_str().map(str::to_owned),
        }
    }
}
