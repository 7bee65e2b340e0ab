//! What opening an envelope gives.

use serde_json::Value;

use crate::diagnosis::Form;

/// What an envelope holds.
pub enum Inside {
    Json(Value),
    Text(String),
    Base64(String),
    /// A message with attributes of its own.
    Message {
        text: String,
        attributes: Value,
    },
    /// The envelope is the payload.
    Itself,
    Unreadable(Form),
}

impl Inside {
    /// Takes the value at `pointer`, which may be JSON or text that holds it.
    pub(super) fn take(json: &mut Value, pointer: &str) -> Self {
        match json.pointer_mut(pointer).map(Value::take) {
            Some(Value::String(text)) => Self::Text(text),
            Some(json) => Self::Json(json),
            None => Self::Itself,
        }
    }

    pub(super) fn take_base64(json: &mut Value, pointer: &str) -> Self {
        match Self::take(json, pointer) {
            Self::Text(text) => Self::Base64(text),
            other => other,
        }
    }
}
