//! A letter as one of the `Records` that Lambda gives to the consumer of its source queue.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use dlo_model::{Attribute, AttributeValue, QueueArn, Record};
use md5::{Digest, Md5};
use serde_json::{Value, json};

/// No queue takes it, so a handler under test cannot delete a real message.
const RECEIPT_HANDLE: &str = "dlo-copy-with-no-receipt";
/// The archive also has attributes that only a dead-letter queue adds.
const KEPT_ATTRIBUTES: [&str; 7] = [
    "ApproximateFirstReceiveTimestamp",
    "AWSTraceHeader",
    "MessageDeduplicationId",
    "MessageGroupId",
    "SenderId",
    "SentTimestamp",
    "SequenceNumber",
];

/// The dead-letter queue stands in for a source that SQS did not record.
pub fn record(letter: &Record<'_>) -> Value {
    let source = letter.source_queue_arn.as_ref().unwrap_or(&letter.queue_arn);
    let arn = source.parse::<QueueArn>().ok();
    let message_attributes: BTreeMap<_, _> =
        letter.message_attributes.iter().map(|it| (&it.name, message_attribute(it))).collect();
    let mut record = json!({
        "messageId": letter.message_id,
        "receiptHandle": RECEIPT_HANDLE,
        "body": letter.body,
        "attributes": attributes(letter, arn.as_ref().map_or("", QueueArn::account)),
        "messageAttributes": message_attributes,
        "md5OfBody": hex::encode(Md5::digest(letter.body.as_bytes())),
        "eventSource": "aws:sqs",
        "eventSourceARN": source,
        "awsRegion": arn.as_ref().map_or("", QueueArn::region),
    });
    if !letter.message_attributes.is_empty() {
        record["md5OfMessageAttributes"] = md5_of_attributes(&letter.message_attributes).into();
    }
    record
}

/// Strict readers require the first four. The archived count of receives includes our own, so the
/// event is that of a first attempt.
fn attributes<'a>(letter: &'a Record<'_>, account: &str) -> BTreeMap<&'a str, String> {
    let sent_at = letter.sent_at.as_millisecond().to_string();
    let mut attributes = BTreeMap::from([
        ("ApproximateReceiveCount", "1".to_owned()),
        ("ApproximateFirstReceiveTimestamp", sent_at.clone()),
        ("SentTimestamp", sent_at),
        ("SenderId", account.to_owned()),
    ]);
    for name in KEPT_ATTRIBUTES {
        attributes.extend(letter.system_attributes.get(name).map(|value| (name, value.clone())));
    }
    attributes
}

fn message_attribute(Attribute { data_type, value, .. }: &Attribute) -> Value {
    let (field, text) = match value {
        AttributeValue::Text(text) => ("stringValue", text.clone()),
        AttributeValue::Binary(bytes) => ("binaryValue", BASE64_STANDARD.encode(bytes)),
    };
    json!({field: text, "stringListValues": [], "binaryListValues": [], "dataType": data_type})
}

/// As SQS computes it: in order of name, with four bytes of length before each part, and a byte
/// before the value that says whether it is text.
fn md5_of_attributes(attributes: &[Attribute]) -> String {
    let mut sorted: Vec<_> = attributes.iter().collect();
    sorted.sort_by_key(|attribute| &attribute.name);
    let add = |md5: &mut Md5, part: &[u8]| {
        md5.update(u32::try_from(part.len()).unwrap_or(u32::MAX).to_be_bytes());
        md5.update(part);
    };
    let mut md5 = Md5::new();
    for Attribute { name, data_type, value } in sorted {
        add(&mut md5, name.as_bytes());
        add(&mut md5, data_type.as_bytes());
        md5.update([if matches!(value, AttributeValue::Text(_)) { 1 } else { 2 }]);
        add(&mut md5, value.as_bytes());
    }
    hex::encode(md5.finalize())
}

#[cfg(test)]
mod tests {
    use aws_lambda_events::sqs::SqsMessage;
    use dlo_model::{Letter, examples};

    use super::*;

    const SOURCE: &str = "arn:aws:sqs:eu-west-1:000000000000:orders.fifo";

    #[test]
    fn the_lambda_runtime_s_own_type_reads_every_field() {
        let attribute = |name: &str, data_type: &str, value| Attribute {
            name: name.to_owned(),
            data_type: data_type.to_owned(),
            value,
        };
        let system = [
            ("DeadLetterQueueSourceArn", SOURCE),
            ("ApproximateReceiveCount", "9"),
            ("MessageGroupId", "g"),
            ("MessageDeduplicationId", "d"),
            ("SequenceNumber", "18"),
        ];
        let letter = Letter {
            message_id: "id".to_owned(),
            body: "abc".to_owned(),
            message_attributes: vec![
                attribute("tenant", "String", AttributeValue::Text("é".to_owned())),
                attribute("scan", "Binary.gif", AttributeValue::Binary(vec![0, 255])),
            ],
            system_attributes: system.map(|(name, value)| (name.into(), value.into())).into(),
        };
        let (queue, diagnosis) = (examples::queue(), examples::diagnose(&letter));
        let incident = "0123456789".parse().unwrap();
        let written = record(&Record::new(&letter, &queue, &diagnosis, incident, examples::NOW));
        let read: SqsMessage = serde_json::from_value(written).unwrap();

        let texts = [
            &read.message_id,
            &read.receipt_handle,
            &read.body,
            &read.md5_of_body,
            &read.event_source,
            &read.event_source_arn,
            &read.aws_region,
        ];
        let md5 = "900150983cd24fb0d6963f7d28e17f72";
        assert_eq!(
            texts.map(|text| text.as_deref().unwrap()),
            ["id", RECEIPT_HANDLE, "abc", md5, "aws:sqs", SOURCE, "eu-west-1"]
        );
        assert!(read.md5_of_message_attributes.is_some());
        let [tenant, scan] = ["tenant", "scan"].map(|name| &read.message_attributes[name]);
        assert_eq!(tenant.string_value.as_deref(), Some("é"));
        assert_eq!(scan.binary_value.as_ref().unwrap().0, [0, 255]);
        assert_eq!(scan.data_type.as_deref(), Some("Binary.gif"));
        assert_eq!(
            system.map(|(name, _)| read.attributes.get(name).map(String::as_str)),
            [None, Some("1"), Some("g"), Some("d"), Some("18")]
        );
    }
}
