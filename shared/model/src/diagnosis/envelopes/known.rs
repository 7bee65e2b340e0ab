//! Every envelope that is recognised, in the order in which they are tried.

use serde_json::Value;

use super::{
    Attributes, Inside, active_job, celery, cloud_events, cloudwatch_logs, dramatiq, eventbridge,
    lambda, laravel, mass_transit, nservicebus, rebus, s3_event, s3_pointer, shoryuken, sns,
    spring, step_functions, stream_failure, symfony, symfony_php, taskiq, usual, xml,
};
use crate::diagnosis::{Form, findings::Findings};

/// Each returns `None`, having changed nothing, unless the letter is in its envelope.
type AttributeReader = fn(&Attributes<'_>, &mut Findings) -> Option<()>;
type Opener = fn(&mut Value, &mut Findings) -> Option<Inside>;

const IN_ATTRIBUTES: [(&str, AttributeReader); 8] = [
    ("SNS subscription dead letter", sns::read_dead_letter),
    ("Lambda dead letter", lambda::read_dead_letter),
    ("EventBridge Scheduler dead letter", eventbridge::read_schedule),
    ("EventBridge rule dead letter", eventbridge::read_rule),
    ("Symfony Messenger", symfony::read),
    ("MassTransit fault", mass_transit::read_fault),
    ("NServiceBus", nservicebus::read),
    ("Spring Cloud AWS", spring::read),
];

/// Those that version 1 knew. A change to which letters they open would change its fingerprints.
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

/// Where a new envelope goes. These are tried on what the others leave.
const ADDED_IN_BODY: [(&str, Opener); 5] = [
    ("Lambda event", lambda::open_records),
    ("Laravel", laravel::open_plain),
    ("Rebus", rebus::open),
    ("Dramatiq", dramatiq::open),
    ("taskiq", taskiq::open),
];

pub fn read_attributes(attributes: &Attributes<'_>, found: &mut Findings) {
    if attributes.is_empty() {
        return;
    }
    for (name, read) in IN_ATTRIBUTES {
        if read(attributes, found).is_some() {
            found.envelopes.push(name);
        }
    }
    shoryuken::read(attributes, found);
    usual::read_attributes(attributes, found);
}

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    open_one_of(&IN_BODY, json, found)
}

pub fn open_added(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    open_one_of(&ADDED_IN_BODY, json, found)
}

/// Reads a payload that is not JSON, and returns its form.
pub fn read_text(form: Form, text: &str, found: &mut Findings) -> Form {
    if form == Form::Xml {
        return xml::read(text, found);
    }
    if symfony_php::read(text, found).is_some() {
        found.envelopes.push("Symfony Messenger");
    }
    form
}

fn open_one_of(
    openers: &[(&'static str, Opener)],
    json: &mut Value,
    found: &mut Findings,
) -> Option<Inside> {
    let (name, inside) =
        openers.iter().find_map(|(name, open)| Some((*name, open(json, found)?)))?;
    found.envelopes.push(name);
    Some(inside)
}
