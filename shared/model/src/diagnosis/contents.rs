//! All that is inside a letter's envelopes, for a person to read.

use serde_json::Value;

use super::{
    Form,
    body::Body,
    unwrap::{Configured, unwrap},
};
use crate::Letter;

/// Nothing in it is masked.
#[non_exhaustive]
pub struct Contents {
    /// The names of the envelopes and encodings, from the outside in.
    pub envelopes: Vec<&'static str>,
    pub form: Form,
    pub payload: Payload,
}

pub enum Payload {
    Json(Value),
    Text(String),
    Binary(Vec<u8>),
    /// It is held elsewhere, or is past a limit. The [`Form`] says which.
    Unopened,
}

impl Contents {
    pub fn of(letter: &Letter) -> Self {
        let unwrapped = unwrap(letter, Configured::default());
        Self {
            envelopes: unwrapped.found.envelopes,
            form: unwrapped.body.form(),
            payload: match unwrapped.body {
                Body::Json(json) => Payload::Json(json),
                Body::Text(_, text) => Payload::Text(text.into_owned()),
                Body::Binary(bytes) => Payload::Binary(bytes),
                Body::Unreadable(_) => Payload::Unopened,
            },
        }
    }
}
