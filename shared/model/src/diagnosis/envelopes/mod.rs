//! The envelopes that letters arrive in, one file each. To add one, list it here.

mod active_job;
mod celery;
mod cloud_events;
mod cloudwatch_logs;
mod eventbridge;
mod lambda;
mod laravel;
mod mass_transit;
mod nservicebus;
mod s3_event;
mod s3_pointer;
mod sns;
mod spring;
mod step_functions;
mod stream_failure;
mod symfony;
pub mod usual;

use serde_json::Value;

use super::{Form, findings::Findings, json::parse_detail};
use crate::Letter;

/// Each returns `None`, having changed nothing, unless the letter is in its envelope.
type AttributeReader = fn(&Attributes<'_>, &mut Findings) -> Option<()>;
type Opener = fn(&mut Value, &mut Findings) -> Option<Inside>;

const IN_ATTRIBUTES: [(&str, AttributeReader); 7] = [
    ("Lambda dead letter", lambda::read_dead_letter),
    ("EventBridge Scheduler dead letter", eventbridge::read_schedule),
    ("EventBridge rule dead letter", eventbridge::read_rule),
    ("Symfony Messenger", symfony::read),
    ("MassTransit fault", mass_transit::read_fault),
    ("NServiceBus", nservicebus::read),
    ("Spring Cloud AWS", spring::read),
];

const IN_BODY: [(&str, Opener); 17] = [
    ("JSON in a string", usual::open_string),
    ("SNS notification", sns::open),
    ("stream failure record", stream_failure::open),
    ("Lambda destination record", lambda::open_destination),
    ("Lambda event", lambda::open_event),
    ("S3 event", s3_event::open),
    ("S3 test event", s3_event::open_test),
    ("S3 pointer", s3_pointer::open),
    ("CloudEvent", cloud_events::open),
    ("EventBridge event", eventbridge::open),
    ("CloudWatch Logs", cloudwatch_logs::open),
    ("Celery", celery::open),
    ("Laravel", laravel::open),
    ("MassTransit", mass_transit::open),
    ("NServiceBus", nservicebus::open),
    ("ActiveJob", active_job::open),
    ("Step Functions error", step_functions::open),
];

/// What an envelope holds.
pub enum Inside {
    Json(Value),
    Text(String),
    Base64(String),
    /// A message with attributes of its own.
    Message {
        text: String,
        attributes: Value,
    },
    /// The envelope is the payload.
    Itself,
    Unreadable(Form),
}

impl Inside {
    /// Takes the value at `pointer`, which may be JSON or text that holds it.
    fn take(json: &mut Value, pointer: &str) -> Self {
        match json.pointer_mut(pointer).map(Value::take) {
            Some(Value::String(text)) => Self::Text(text),
            Some(json) => Self::Json(json),
            None => Self::Itself,
        }
    }

    fn take_base64(json: &mut Value, pointer: &str) -> Self {
        match Self::take(json, pointer) {
            Self::Text(text) => Self::Base64(text),
            other => other,
        }
    }
}

pub fn read_attributes(attributes: &Attributes<'_>, found: &mut Findings) {
    if attributes.0.is_empty() {
        return;
    }
    for (name, read) in IN_ATTRIBUTES {
        if read(attributes, found).is_some() {
            found.envelopes.push(name);
        }
    }
    usual::read_attributes(attributes, found);
}

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let (name, inside) =
        IN_BODY.iter().find_map(|(name, open)| Some((*name, open(json, found)?)))?;
    found.envelopes.push(name);
    Some(inside)
}

/// The attributes that are text, whether SQS, SNS or a Lambda event spelled them.
pub struct Attributes<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Attributes<'a> {
    pub fn of_letter(letter: &'a Letter) -> Self {
        let text = |it: &'a crate::Attribute| {
            Some((it.name.as_str(), str::from_utf8(it.value.as_bytes()).ok()?))
        };
        Self(letter.message_attributes.iter().filter_map(text).collect())
    }

    pub fn of_json(json: &'a Value) -> Self {
        let text = |(name, it): (&'a String, &'a Value)| {
            Some((name.as_str(), it["Value"].as_str().or(it["stringValue"].as_str())?))
        };
        Self(json.as_object().into_iter().flatten().filter_map(text).collect())
    }

    fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }

    /// In any letter case.
    pub fn like(&self, name: &str) -> Option<&'a str> {
        let in_any_case = || {
            self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
        };
        self.get(name).or_else(in_any_case)
    }

    fn json(&self, name: &str) -> Option<Value> {
        parse_detail(self.get(name)?)
    }
}
