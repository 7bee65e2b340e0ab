//! Finding text under any stack of encodings, and owning up to what cannot be opened.

use std::io::Write;

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD},
};
use dlo_model::{
    Attribute, AttributeValue, IncidentId, Letter, Record,
    diagnosis::{TextMatch, find_in_letter},
    examples::{self, NOW},
};
use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use regex::Regex;
use serde_json::json;

use crate::seeded;

const NAME: &str = "Zoë O'Quill";
const ENCODINGS: [fn(&str) -> String; 8] = [
    |text| json!({"Message": text}).to_string(),
    |text| json!([text]).to_string().replace('ë', "\\u00eb").replace('/', "\\/"),
    |text| BASE64_STANDARD.encode(text),
    |text| format!("<data>{}</data>", BASE64_STANDARD.encode(text)),
    |text| format!("eyJhbGciOiJub25lIn0.{}.", BASE64_URL_SAFE_NO_PAD.encode(text)),
    |text| format!("https://shop.example/?q={}", utf8_percent_encode(text, NON_ALPHANUMERIC)),
    |text| wrapped(&BASE64_STANDARD.encode(gzip(text.as_bytes()))),
    |text| json!({"zipped": BASE64_STANDARD.encode(zlib(text.as_bytes()))}).to_string(),
];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(bytes).and_then(|()| gzip.finish()).expect("a Vec takes every write")
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::default());
    zlib.write_all(bytes).and_then(|()| zlib.finish()).expect("a Vec takes every write")
}

/// As the `base64` command writes it.
fn wrapped(text: &str) -> String {
    text.as_bytes().chunks(76).map(|line| String::from_utf8_lossy(line) + "\n").collect()
}

fn find(letter: &Letter, text: &str) -> TextMatch {
    let (queue, diagnosis) = (examples::queue(), examples::diagnose(letter));
    let id = IncidentId::new(&queue, &diagnosis.fingerprint);
    let pattern = Regex::new(&regex::escape(text)).expect("it is escaped");
    find_in_letter(&Record::new(letter, &queue, &diagnosis, id, NOW), &pattern)
}

fn find_in_body(body: &str, text: &str) -> TextMatch {
    find(&examples::letter(body), text)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_name_is_found_under_any_encodings_and_another_is_not(
        layers in prop::collection::vec(0..ENCODINGS.len(), 0..5),
    ) {
        let order = json!({"type": "OrderPlaced", "customer": NAME}).to_string();
        let body = layers.iter().fold(order, |text, layer| ENCODINGS[*layer](&text));
        prop_assert_eq!(find_in_body(&body, NAME), TextMatch::Found);
        prop_assert_ne!(find_in_body(&body, "Zoë O'Quell"), TextMatch::Found);
    }
}

#[test]
fn json_that_is_cut_short_is_still_unescaped() {
    assert_eq!(find_in_body(r#"{"name": "Zo\u00eb O'Quill", "to"#, NAME), TextMatch::Found);
    assert_eq!(find_in_body(r#"{"to": 1, "name": "Zo\u00eb O'Quill, of"#, NAME), TextMatch::Found);
    assert_eq!(find_in_body(r#"{"name": "Zo\u00eb O'Quill \ud83d"}"#, NAME), TextMatch::Found);
    assert_eq!(find_in_body(r#"{"name": "Zo\u00eb O'Quill \u00"#, NAME), TextMatch::Found);
}

#[test]
fn a_binary_payload_is_searched_for_its_strings_and_is_otherwise_unopened() {
    let protobuf =
        BASE64_STANDARD.encode([b"\x08\x96\x01\x12\x0c", NAME.as_bytes(), b"\x18\x01"].concat());
    assert_eq!(find_in_body(&protobuf, NAME), TextMatch::Found);
    assert_eq!(find_in_body(&protobuf, "Someone Else"), TextMatch::Unopened);
    let in_field = json!({"type": "SignedUp", "data": protobuf}).to_string();
    assert_eq!(find_in_body(&in_field, NAME), TextMatch::Found);
}

#[test]
fn a_binary_attribute_is_decoded_too() {
    let mut letter = examples::letter("{}");
    let value = AttributeValue::Binary(gzip(NAME.repeat(9).as_bytes()));
    letter.message_attributes.push(Attribute {
        name: "a".into(),
        data_type: "Binary".into(),
        value,
    });
    assert_eq!(find(&letter, NAME), TextMatch::Found);
}

#[test]
fn a_pointer_to_a_payload_is_unopened() {
    let stream = json!({"requestContext": {}, "KinesisBatchInfo": {"shardId": "s"}});
    assert_eq!(find_in_body(&stream.to_string(), NAME), TextMatch::Unopened);
    let pointer = r#"["software.amazon.payloadoffloading.PayloadS3Pointer",{"s3BucketName":"b","s3Key":"k"}]"#;
    assert_eq!(find_in_body(pointer, NAME), TextMatch::Unopened);
}

#[test]
fn a_signature_is_neither_searched_nor_a_reason_for_doubt() {
    let signature = BASE64_STANDARD.encode([&[0x80; 100], &b"Al"[..], &[0x81; 100]].concat());
    let body = json!({"type": "OrderPlaced", "signature": signature}).to_string();
    assert!(!body.contains("Al"));
    assert_eq!(find_in_body(&body, "Al"), TextMatch::Absent);
}

#[test]
fn a_payload_past_a_limit_is_unopened() {
    let bomb = BASE64_STANDARD.encode(gzip(&vec![b' '; 40 << 20]));
    assert_eq!(find_in_body(&bomb, NAME), TextMatch::Unopened);
    // Each is within the limit, and fails its checksum only once it has all been inflated.
    let damaged = gzip(&vec![b' '; 4 << 20])
        .split_last_chunk::<8>()
        .map(|(start, _)| [start, &[0; 8]].concat());
    let many = json!(vec![BASE64_STANDARD.encode(damaged.unwrap()); 20]).to_string();
    assert_eq!(find_in_body(&many, NAME), TextMatch::Unopened);
    let deep = (0..30).fold(NAME.to_owned(), |text, _| BASE64_STANDARD.encode(text));
    assert_eq!(find_in_body(&deep, NAME), TextMatch::Unopened);
}

#[test]
fn a_fifo_group_is_searched_and_the_times_that_sqs_adds_are_not() {
    let mut letter = examples::letter("{}");
    letter.system_attributes.insert("MessageGroupId".to_owned(), "customer-4711".to_owned());
    assert_eq!(find(&letter, "customer-4711"), TextMatch::Found);
    assert_eq!(find(&letter, &letter.system_attributes["SentTimestamp"]), TextMatch::Absent);
}
