//! What SQS would refuse, found before anything is sent.

use std::collections::BTreeSet;

use dlo_model::{Attribute, AttributeValue, QueueFacts, Record};

const MAX_ATTRIBUTES: usize = 10;

pub fn size_bytes(record: &Record<'_>) -> usize {
    record.body.len() + record.message_attributes.iter().map(Attribute::size_bytes).sum::<usize>()
}

pub fn group<'r>(record: &'r Record<'_>) -> Option<&'r str> {
    record.system_attributes.get("MessageGroupId").map(String::as_str)
}

/// Why no queue would take this record.
pub fn unsendable(record: &Record<'_>) -> Option<&'static str> {
    let attributes = &record.message_attributes;
    if record.body.is_empty() || !is_allowed(&record.body) {
        return Some("its body is empty, or has a control character that SQS refuses");
    }
    if attributes.len() > MAX_ATTRIBUTES
        || attributes.iter().map(|it| &it.name).collect::<BTreeSet<_>>().len() < attributes.len()
    {
        return Some("it has more than 10 attributes, or two with one name");
    }
    attributes.iter().find_map(wrong_attribute)
}

/// Why `destination` would not take it.
pub fn unfit(record: &Record<'_>, destination: &QueueFacts) -> Option<&'static str> {
    if size_bytes(record) > destination.max_message_bytes {
        return Some("it is larger than the destination's MaximumMessageSize; raise that");
    }
    (destination.arn.name().is_fifo() && group(record).is_none())
        .then_some("it has no group id, which a FIFO queue needs; choose a standard queue")
}

fn wrong_attribute(Attribute { name, data_type, value }: &Attribute) -> Option<&'static str> {
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let is_reserved =
        ["aws.", "amazon."].iter().any(|start| name.to_ascii_lowercase().starts_with(start));
    if name.len() > 256 || is_reserved || !name.split('.').all(is_word) {
        return Some("an attribute has a name that SQS refuses");
    }
    let fits_type = match (data_type.split('.').next(), value) {
        (Some("String"), AttributeValue::Text(text)) => is_allowed(text),
        (Some("Number"), AttributeValue::Text(text)) => text.trim().parse::<f64>().is_ok(),
        (Some("Binary"), AttributeValue::Binary(_)) => true,
        _ => false,
    };
    (!fits_type || value.as_bytes().is_empty())
        .then_some("an attribute is empty, or its value does not fit its data_type")
}

fn is_allowed(text: &str) -> bool {
    text.chars().all(|c| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..))
}
