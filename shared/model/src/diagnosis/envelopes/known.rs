//! Every envelope that is recognised, in the order in which they are tried.

use serde_json::Value;

use super::{
    Attributes, Inside, active_job, celery, cloud_events, cloudwatch_logs, eventbridge, lambda,
    laravel, mass_transit, nservicebus, s3_event, s3_pointer, sns, spring, step_functions,
    stream_failure, symfony, usual,
};
use crate::diagnosis::findings::Findings;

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

pub fn read_attributes(attributes: &Attributes<'_>, found: &mut Findings) {
    if attributes.is_empty() {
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
