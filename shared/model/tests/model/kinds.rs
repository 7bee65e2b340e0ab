//! Which values name a letter's kind, and which letters that tells apart.

use base64::{Engine, prelude::BASE64_STANDARD};
use dlo_model::{
    diagnosis::{Diagnosis, Form},
    examples::{diagnose, letter, letter_with},
};
use serde_json::{Value, json};

fn of(json: &Value) -> Diagnosis {
    diagnose(&letter(&json.to_string()))
}

fn of_bytes(bytes: &[u8]) -> Diagnosis {
    diagnose(&letter(&BASE64_STANDARD.encode(bytes)))
}

#[test]
fn a_name_is_a_kind() {
    for name in [
        "ParcelSent",
        "parcel.104233.sent",
        "Depot::Parcel",
        "Form1099Filed",
        "S3ObjectCreatedV2",
        "pacs.008.001.08",
        "835",
        "$pageview",
        "/parcels/sent",
        "https://example.org/events/sent",
        "Added to Cart",
        "User signed up",
        "Depot.Sent, Depot, Version=1.0.0.0",
        "包裹发出",
    ] {
        assert_eq!(of(&json!({"type": name})).kind.as_deref(), Some(name));
    }
}

#[test]
fn data_is_not_a_kind() {
    for (key, value) in [
        ("task", "call ines back"),
        ("jobName", "Ines Varga"),
        ("command", "psql -Wsesame"),
        ("command", "./backup.sh"),
        ("action", "rm -rf cache"),
        ("event", "Ines Varga signed up"),
        ("event", "It broke, sorry!"),
        ("event", "parcel 104233 lost"),
        ("event", "请给张三打电话确认他的订单"),
        ("type", "ines@example.org"),
        ("type", "root@db"),
        ("type", "https://example.org/?key=sesame"),
        ("event", "0f5c1d2e-7b3a-4c11-9e42-5a6b7c8d9e0f"),
        ("event", "evt_1NqX8f2eZvKY"),
        ("task", "order-104233"),
        ("kind", "+44-20-7946-0958"),
        ("kind", "a\u{1}b"),
    ] {
        assert_eq!(of(&json!({key: value})).kind, None, "{value}");
        assert_eq!(diagnose(&letter_with("{}", &[(key, value)])).kind, None, "{value}");
    }
}

#[test]
fn data_gives_way_to_the_next_name() {
    let note = json!({"task": "call ines back", "jobType": "reminder"});
    let notification = json!({"TopicArn": "arn:aws:sns:r:1:depot", "Subject": "ines@example.org", "Message": "{}"});
    assert_eq!(of(&note).kind.unwrap(), "reminder");
    assert_eq!(of(&notification).kind.unwrap(), "depot");
}

#[test]
fn letters_that_differ_only_in_a_name_are_told_apart() {
    let forms: [fn(&str) -> Value; 9] = [
        |name| json!({"type": format!("Depot\\{name}@run")}),
        |name| json!({"job": format!("Depot\\{name}@handle"), "data": {}}),
        |name| json!({"pattern": name, "data": {}}),
        |name| json!({"pattern": {"cmd": name}, "data": {}}),
        |name| json!({"job_name": name}),
        |name| json!({"task_name": name}),
        |name| json!({"TopicArn": "t", "Message": json!({"notificationType": name}).to_string()}),
        |name| json!({"Records": [{"eventSource": "aws:dynamodb", "eventName": name}]}),
        |name| json!({"job_class": "MailJob", "arguments": ["DepotMailer", name, "deliver_now"]}),
    ];
    for form in forms {
        let [first, second] = ["Weigh", "Route"].map(|name| of(&form(name)));
        assert!(first.kind.unwrap().contains("Weigh"), "{}", form("Weigh"));
        assert_ne!(first.fingerprint, second.fingerprint, "{}", form("Weigh"));
    }
    assert_eq!(of(&json!({"pattern": "stripes"})).kind, None);
}

#[test]
fn binary_data_has_one_form_and_no_kind() {
    let long = of_bytes(b"\x08\x03\x12\x14a-rather-long-parcel");
    assert_eq!(long.form, Form::Binary);
    for bytes in [
        &b"\x08\x03\x12\x02ab"[..],
        b"\x08\x96\x01",
        b"\xff\xfe\x00\x01",
        b"\x0a\x14a-rather-long-parcel",
        b"\x28a-rather-long-parcel\x14ten-letter",
    ] {
        assert_eq!(of_bytes(bytes).fingerprint, long.fingerprint, "{bytes:?}");
    }
    let avro = of_bytes(b"<Ines Varga, 12 Mill Lane, York");
    assert_eq!((avro.kind, avro.form), (None, Form::Text));
    for word in ["ping", "CANCELED", "COMPLETE", "Checkout", "order123", "aGk="] {
        assert_eq!(diagnose(&letter(word)).form, Form::Text, "{word}");
    }
    assert_eq!(diagnose(&letter("<d:Scan xmlns:d='u'>")).kind.unwrap(), "d:Scan");
}

#[test]
fn a_key_with_a_numbered_name_in_it_is_not_an_id() {
    let found = of(&json!({"isBase64Encoded": true, "sha256Sum": "a", "user4821Cart": 1}));
    let mut paths: Vec<_> = found.shape.fields().map(|(path, _)| path).collect();
    paths.sort_unstable();
    assert_eq!(paths, ["", "*", "isBase64Encoded", "sha256Sum"]);
}
