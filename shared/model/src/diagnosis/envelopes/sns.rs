//! An SNS notification, as a queue or a subscription's DLQ gets it without raw delivery.

use serde_json::Value;

use super::{Attributes, Inside};
use crate::diagnosis::{
    findings::{Findings, Rank},
    name,
};

/// SNS uses the same attributes as Lambda, but its code is a name where Lambda's is an HTTP status.
/// Its request id is that of a delivery, which no consumer saw.
pub fn read_dead_letter(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    attributes.get("RequestID")?;
    let code = attributes.get("ErrorCode").filter(|code| code.contains(char::is_alphabetic))?;
    let message = attributes.get("ErrorMessage");
    found.released.error(Rank::Declared, Some(&format!("HTTP {code}")), message);
    found.current.error(Rank::Declared, Some(code), message);
    Some(())
}

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let topic = json["TopicArn"].as_str()?;
    let text = json["Message"].as_str()?.to_owned();
    // A subject with spaces is prose, and may be about one customer.
    let subject =
        json["Subject"].as_str().filter(|subject| !subject.is_empty() && !subject.contains(' '));
    let topic = topic.rsplit(':').next();
    found.released.kind(Rank::Fallback, subject.or(topic));
    found.current.kind(Rank::Fallback, subject.and_then(name::label).as_deref().or(topic));
    Some(Inside::Message { text, attributes: json["MessageAttributes"].take() })
}
