//! Binary data that could pass for text, so that one type of message has one form at any length.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{Form, body::BINARY_LEAST_CHARS};

const VARINT_MAX_BYTES: usize = 10;

/// The bytes of a short run of base64's characters. Nothing, if it is rather a word or an id.
pub fn of_short_base64(text: &str) -> Option<Vec<u8>> {
    let text = text.trim();
    if text.len() >= BINARY_LEAST_CHARS {
        return None;
    }
    let bytes = BASE64_STANDARD.decode(text).ok()?;
    let is_unreadable = !str::from_utf8(&bytes).is_ok_and(|decoded| !has_controls(decoded));
    (is_protobuf(&bytes) || (text.ends_with('=') && is_unreadable)).then_some(bytes)
}

/// Whether decoded bytes are binary data, although they are valid UTF-8.
pub fn passes_for_text(form: Form, text: &str) -> bool {
    // A protobuf message whose first field is a string begins with a line feed.
    (text.starts_with('\n') && is_protobuf(text.as_bytes()))
        || (form == Form::Text && has_controls(text))
}

/// Text has line breaks, tabs and the escapes of terminal colours, and no other control character.
fn has_controls(text: &str) -> bool {
    text.bytes().any(|byte| byte < b' ' && !b"\t\n\r\x1b".contains(&byte))
}

/// Whether the bytes are whole protobuf fields in order, beginning with the first or the second.
fn is_protobuf(mut bytes: &[u8]) -> bool {
    let mut previous = None;
    while !bytes.is_empty() {
        let Some((number, rest)) = field(bytes) else { return false };
        if !previous.map_or(matches!(number, 1 | 2), |previous| number >= previous) {
            return false;
        }
        previous = Some(number);
        bytes = rest;
    }
    previous.is_some()
}

/// A field's number, and what follows the field.
fn field(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (tag, rest) = varint(bytes)?;
    let rest = match tag & 0b111 {
        0 => varint(rest)?.1,
        1 => rest.get(8..)?,
        2 => {
            let (length, rest) = varint(rest)?;
            rest.get(usize::try_from(length).ok()?..)?
        }
        5 => rest.get(4..)?,
        _ => return None,
    };
    Some((tag >> 3, rest))
}

fn varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let last = bytes.iter().take(VARINT_MAX_BYTES).position(|byte| *byte < 0x80)?;
    let (digits, rest) = bytes.split_at(last + 1);
    Some((digits.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)), rest))
}
