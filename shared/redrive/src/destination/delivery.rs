//! One call to a destination: a batch for a queue, and one message for anything else.

use std::borrow::Cow;

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_lambda::{operation::RequestId, primitives::Blob, types::InvocationType};
use aws_sdk_sns::types::MessageAttributeValue;
use dlo_model::{
    Attribute, AttributeValue, LetterKey, Record,
    origin::{BusEvent, Notification},
};
use dlo_queue::{BATCH_MAX_ENTRIES, EntryError, EntryResults, Outgoing};
use dlo_runtime::{Deadline, aws::AwsError};

use super::{
    endpoint::{Destination, Endpoint},
    functions::Function,
};
use crate::check::group;

/// Errors that are about one message, so that the next may still pass.
const REFUSALS: [&str; 4] = [
    "RequestTooLargeException",
    "InvalidRequestContentException",
    "InvalidParameter",
    "ParameterValueInvalid",
];

/// A letter that is ready to go.
pub struct Parcel<'a> {
    pub letter: &'a Record<'static>,
    /// The letter in the form that its destination gets.
    pub message: Cow<'a, Record<'static>>,
    pub destination: &'a Destination,
}

impl Parcel<'_> {
    /// Its group, if the destination keeps a group's order.
    pub fn ordered_group(&self) -> Option<&str> {
        group(&self.message).filter(|_| self.destination.is_fifo())
    }

    /// How many can share its call.
    pub fn batch_max_entries(&self) -> usize {
        if matches!(self.destination.0, Endpoint::Queue { .. }) { BATCH_MAX_ENTRIES } else { 1 }
    }

    /// New for each run, or SQS would drop a letter that it saw in the last five minutes.
    fn deduplication_id(&self, run: &Deadline) -> Option<String> {
        let id = || format!("dlo-{}-{}", run.run_id(), LetterKey::of(&self.letter.message_id));
        self.destination.is_fifo().then(id)
    }

    fn outgoing(&self, run: &Deadline) -> Outgoing<'_> {
        // Lambda counts hops in `Lineage`, and stops a function at about 16.
        let without_hops = |header: &String| {
            let parts: Vec<_> =
                header.split(';').filter(|it| !it.starts_with("Lineage=")).collect();
            parts.join(";")
        };
        Outgoing {
            body: &self.message.body,
            attributes: &self.message.message_attributes,
            group: group(&self.message),
            deduplication_id: self.deduplication_id(run),
            trace_header: self.message.system_attributes.get("AWSTraceHeader").map(without_hops),
        }
    }
}

/// Returns, for each parcel, the id by which its destination knows it.
pub async fn deliver(
    batch: &[&Parcel<'_>],
    run: &Deadline,
) -> Result<EntryResults<String>, AwsError> {
    let Some(first) = batch.first() else { return Ok(Vec::new()) };
    let sent = match &first.destination.0 {
        Endpoint::Queue { queue, .. } => {
            let messages: Vec<_> = batch.iter().map(|parcel| parcel.outgoing(run)).collect();
            return queue.send(&messages).await;
        }
        Endpoint::Function(function) => Box::pin(invoke(function, &first.message.body)).await,
        Endpoint::Topic { client, arn } => Box::pin(publish(client, arn, first, run)).await,
        Endpoint::Bus { client, arn } => Box::pin(put_event(client, arn, first)).await,
    };
    match sent {
        Err(error) if REFUSALS.contains(&error.code.as_str()) => {
            Ok(vec![Err(EntryError { code: error.code, is_permanent: true })])
        }
        sent => Ok(vec![Ok(sent?)]),
    }
}

/// If it fails again, Lambda puts the request id of this call in the new letter.
async fn invoke(function: &Function, event: &str) -> Result<String, AwsError> {
    let request = (function.client.invoke().function_name(&function.unqualified_arn))
        .set_qualifier(function.qualifier.clone())
        .invocation_type(InvocationType::Event)
        .payload(Blob::new(event));
    let reply = request.send().await.map_err(AwsError::of("lambda:InvokeFunction"))?;
    Ok(reply.request_id().unwrap_or_default().to_owned())
}

async fn publish(
    sns: &aws_sdk_sns::Client,
    topic: &str,
    parcel: &Parcel<'_>,
    run: &Deadline,
) -> Result<String, AwsError> {
    const ACTION: &str = "sns:Publish";
    let mut request = (sns.publish().topic_arn(topic).message(parcel.message.body.as_ref()))
        .set_subject(Notification::parse(&parcel.letter.body).and_then(|it| it.subject))
        .set_message_group_id(parcel.ordered_group().map(str::to_owned))
        .set_message_deduplication_id(parcel.deduplication_id(run));
    for Attribute { name, data_type, value } in parcel.message.message_attributes.iter() {
        let typed = MessageAttributeValue::builder().data_type(data_type);
        let filled = match value {
            AttributeValue::Text(text) => typed.string_value(text),
            AttributeValue::Binary(bytes) => typed.binary_value(Blob::new(bytes.as_slice())),
        };
        let built = filled.build().map_err(|_| AwsError::new(ACTION, "InvalidParameter", name))?;
        request = request.message_attributes(name, built);
    }
    Ok(request.send().await.map_err(AwsError::of(ACTION))?.message_id.unwrap_or_default())
}

/// The bus gives it a new id and time.
async fn put_event(
    events: &aws_sdk_eventbridge::Client,
    bus: &str,
    parcel: &Parcel<'_>,
) -> Result<String, AwsError> {
    const ACTION: &str = "events:PutEvents";
    let event = BusEvent::parse(&parcel.message.body)
        .ok_or_else(|| AwsError::new(ACTION, "InvalidParameter", "it is not an event"))?;
    let entry = (PutEventsRequestEntry::builder().event_bus_name(bus))
        .source(event.source)
        .detail_type(event.detail_type)
        .set_resources(Some(event.resources))
        .detail(event.detail.get());
    let reply = events.put_events().entries(entry.build()).send().await;
    let result = reply.map_err(AwsError::of(ACTION))?.entries.into_iter().flatten().next();
    let (id, code) = result.map(|it| (it.event_id, it.error_code)).unwrap_or_default();
    id.ok_or_else(|| {
        AwsError::new(ACTION, code.as_deref().unwrap_or("BadReply"), "the bus refused the event")
    })
}
