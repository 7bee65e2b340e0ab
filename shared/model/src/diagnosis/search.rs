//! Looking for text in a letter, under every encoding that it may be in.
//!
//! It goes by the encodings and not by the envelopes, so it also finds what is inside an envelope
//! that we do not know, or inside one field of a payload.

use regex::Regex;

use super::{
    Form,
    layers::Layers,
    unwrap::{Configured, unwrap},
};
use crate::{Letter, Record};

/// A shorter match in a signature or an image could be there by chance.
const SURE_MATCH_BYTES: usize = 6;
/// Of the envelopes that are JSON objects, and only say where their payload is.
const POINTER_KEYS: [&str; 2] = ["BatchInfo", "S3BodyKey"];
/// The system attributes that a sender chooses. A FIFO group is often named after a customer.
const SENDERS_ATTRIBUTES: [&str; 2] = ["MessageGroupId", "MessageDeduplicationId"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TextMatch {
    Found,
    Absent,
    /// It was not found, but the payload is binary, past a limit or held elsewhere.
    Unopened,
}

/// Searches a letter's body, error and attributes, as they are and decoded: JSON's escapes,
/// percent-encoding, base64, gzip and zlib, in any order.
pub fn find_in_letter(record: &Record<'_>, pattern: &Regex) -> TextMatch {
    let mut search = Layers::new(pattern);
    let mut attributes = record.message_attributes.iter().map(|attribute| &attribute.value);
    let chosen = SENDERS_ATTRIBUTES.iter().filter_map(|name| record.system_attributes.get(*name));
    let mut texts = chosen.map(String::as_str).chain(record.error.as_deref());
    if texts.any(|text| search.in_text(text))
        || attributes.any(|value| search.in_bytes(value.as_bytes().to_vec()))
        || search.in_text(&record.body)
        || search.in_binaries(SURE_MATCH_BYTES)
    {
        return TextMatch::Found;
    }
    if search.has_met_limit() {
        return TextMatch::Unopened;
    }
    let body = &record.body;
    let may_point = POINTER_KEYS.iter().any(|key| body.contains(key));
    if body.starts_with('{') && !may_point && !search.has_met_binary() {
        return TextMatch::Absent;
    }
    // A signature or a hash is binary too. Only the envelopes tell whether the payload itself is.
    match form_of(&record.letter()) {
        Form::Binary if search.in_binaries(0) => TextMatch::Found,
        Form::Binary | Form::Elsewhere => TextMatch::Unopened,
        _ => TextMatch::Absent,
    }
}

/// The same search in any other text.
pub fn find_in_text(text: &str, pattern: &Regex) -> bool {
    let mut search = Layers::new(pattern);
    search.in_text(text) || search.in_binaries(SURE_MATCH_BYTES)
}

/// Whether a letter's payload may have fields that cannot be read.
pub fn is_unopened(letter: &Letter) -> bool {
    !matches!(form_of(letter), Form::Json | Form::Xml | Form::Text)
}

fn form_of(letter: &Letter) -> Form {
    unwrap(letter, Configured::default()).body.form()
}
