//! An SNS notification, as a queue or a subscription's DLQ gets it without raw delivery.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::findings::{Findings, Rank};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let topic = json["TopicArn"].as_str()?;
    let text = json["Message"].as_str()?.to_owned();
    // A subject with spaces is prose, and may be about one customer.
    let subject =
        json["Subject"].as_str().filter(|subject| !subject.is_empty() && !subject.contains(' '));
    found.kind(Rank::Fallback, subject.or(topic.rsplit(':').next()));
    Some(Inside::Message { text, attributes: json["MessageAttributes"].take() })
}
