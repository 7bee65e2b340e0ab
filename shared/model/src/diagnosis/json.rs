//! A bound on the memory of parsed JSON, which can be over a hundred times the size of its text.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// For all the layers of one letter together. A node takes about 64 bytes. A megabyte of typical
/// records has 300,000, and a megabyte of one-digit numbers has 524,000.
pub const LETTER_MAX_NODES: usize = 1_000_000;
/// For JSON that comes beside the payload, such as headers or the details of an error.
const DETAIL_MAX_NODES: usize = 100_000;
/// The smallest map has room for eleven entries, and the smallest array for four values.
const NODES_PER_OBJECT: usize = 10;
const NODES_PER_ARRAY: usize = 2;
/// A shorter text cannot take more than a few megabytes, and nearly every letter is shorter.
const COUNTED_LEAST_BYTES: usize = 16 << 10;

/// A body's JSON as it stands, with no envelope opened, unless it is too large to examine.
pub fn parse_body(text: &str) -> Option<Value> {
    parse_within(text, LETTER_MAX_NODES)
}

pub fn parse_detail<T: DeserializeOwned>(text: &str) -> Option<T> {
    parse_within(text, DETAIL_MAX_NODES)
}

fn parse_within<T: DeserializeOwned>(text: &str, max_nodes: usize) -> Option<T> {
    if count_nodes(text) > max_nodes { None } else { serde_json::from_str(text).ok() }
}

/// What parsing would build: a node for each key and value, and more for each object and array.
/// It is zero for a text that is too short to matter, or that is not an object or an array.
pub fn count_nodes(text: &str) -> usize {
    if text.len() < COUNTED_LEAST_BYTES || !text.trim_start().starts_with(['{', '[']) {
        return 0;
    }
    let mut nodes = 0;
    let mut is_in_string = false;
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => {
                bytes.next();
            }
            _ if is_in_string => {}
            b'{' => nodes += NODES_PER_OBJECT,
            b'[' => nodes += NODES_PER_ARRAY,
            b',' | b':' => nodes += 1,
            _ => {}
        }
    }
    nodes
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use base64::{Engine, prelude::BASE64_STANDARD};
    use flate2::{Compression, write::GzEncoder};
    use serde_json::json;

    use super::*;
    use crate::{diagnosis::Form, examples};

    fn array_of(element: &str, count: usize) -> String {
        format!("[{}]", vec![element; count].join(","))
    }

    fn form_of(body: &str) -> Form {
        examples::diagnose(&examples::letter(body)).form
    }

    fn gzipped(text: &str) -> String {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        BASE64_STANDARD.encode(gzip.finish().unwrap())
    }

    #[test]
    fn a_megabyte_of_ordinary_json_is_examined() {
        for element in ["1", r#"{"sku":"A-100","quantity":2}"#, r#""{[\"{[,:{{{{""#] {
            let body = array_of(element, (1 << 20) / (element.len() + 1));
            assert_eq!(form_of(&body), Form::Json, "{element}");
        }
    }

    #[test]
    fn a_great_many_small_objects_are_opaque() {
        let dense = array_of(r#"{"":{"":{"":0}}}"#, 50_000);
        assert_eq!(form_of(&dense), Form::Opaque);
        assert_eq!(form_of(&gzipped(&dense)), Form::Opaque);
        assert_eq!(parse_body(&dense), None);
        assert_eq!(parse_detail::<Value>(&dense), None);
    }

    #[test]
    fn the_layers_of_a_letter_share_the_limit() {
        let half = array_of(r#"{"":0}"#, LETTER_MAX_NODES / 20);
        let from_sns = |padding: &str| {
            let message = json!(half);
            format!(
                r#"{{"Type":"Notification","TopicArn":"t","MessageId":"m","Message":{message},"x":{padding}}}"#
            )
        };
        assert_eq!(form_of(&from_sns("0")), Form::Json);
        assert_eq!(form_of(&from_sns(&half)), Form::Opaque);
    }
}
