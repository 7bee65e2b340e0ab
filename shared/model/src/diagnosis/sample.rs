//! A small copy of one letter's payload, for owners who let tickets show masked values.

use serde_json::Value;

use super::{
    body::Body,
    excerpt::start_of,
    token,
    unwrap::{Configured, unwrap},
};
use crate::Letter;

const MAX_VALUES: usize = 60;
const MAX_DEPTH: usize = 6;
const MAX_ELEMENTS: usize = 2;
const STRING_MAX_BYTES: usize = 120;
const TEXT_MAX_BYTES: usize = 600;

/// A payload that is not JSON becomes a string. Nothing is masked yet.
pub fn sample(letter: &Letter) -> Option<Value> {
    match unwrap(letter, Configured::default()).body {
        Body::Json(json) => {
            let mut budget = MAX_VALUES;
            Some(prune(&json, &mut budget, MAX_DEPTH))
        }
        Body::Text(_, text) => Some(start_of(&text, TEXT_MAX_BYTES).into()),
        Body::Binary(_) | Body::Unreadable(_) => None,
    }
}

/// The JSON inside all of a letter's envelopes.
pub fn payload(letter: &Letter) -> Option<Value> {
    if let Body::Json(json) = unwrap(letter, Configured::default()).body {
        Some(json)
    } else {
        None
    }
}

fn prune(json: &Value, budget: &mut usize, depth: usize) -> Value {
    *budget = budget.saturating_sub(1);
    match json {
        Value::String(text) => token::cut(text, STRING_MAX_BYTES).into(),
        Value::Array(_) | Value::Object(_) if depth == 0 || *budget == 0 => "…".into(),
        Value::Array(items) => {
            let kept = items.iter().take(MAX_ELEMENTS).map(|item| prune(item, budget, depth - 1));
            kept.chain((items.len() > MAX_ELEMENTS).then(|| "…".into())).collect()
        }
        Value::Object(object) => {
            let mut kept = serde_json::Map::new();
            for (key, value) in object {
                if *budget == 0 {
                    kept.insert("…".to_owned(), "…".into());
                    break;
                }
                kept.insert(token::cut(key, STRING_MAX_BYTES), prune(value, budget, depth - 1));
            }
            kept.into()
        }
        scalar => scalar.clone(),
    }
}
