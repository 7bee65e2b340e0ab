use std::{collections::BTreeMap, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use dlo_model::{Attribute, AttributeValue};
use dlo_queue::{Attributes, EntryResults, Received};
use dlo_runtime::aws::AwsError;
use hyper::http::request::Parts;
use serde::Serialize;
use serde_json::{Value, json};

use super::reply::{Reply, reply};
use crate::{ACCOUNT, Cloud, Draft, World, refusal};

pub fn refuse(error: &AwsError) -> Reply {
    reply(
        400,
        json!({"__type": format!("com.amazonaws.sqs#{}", error.code), "message": error.message})
            .to_string(),
    )
}

fn text<'j>(json: &'j Value, name: &str) -> &'j str {
    json[name].as_str().unwrap_or_default()
}

pub async fn act(
    cloud: &Cloud,
    operation: &str,
    head: &Parts,
    body: &[u8],
) -> Result<Reply, AwsError> {
    let request: Value =
        serde_json::from_slice(body).map_err(|_| refusal("InvalidParameterValue"))?;
    if operation == "ReceiveMessage" {
        return receive(cloud, &request).await;
    }
    let host = head.headers.get("host").and_then(|it| it.to_str().ok()).unwrap_or_default();
    let base = format!("http://{host}/{ACCOUNT}/");
    Ok(success(&at_once(&mut cloud.world(), operation, &request, &base)?))
}

fn success(answer: &impl Serialize) -> Reply {
    reply(200, serde_json::to_vec(answer).unwrap_or_default())
}

async fn receive(cloud: &Cloud, request: &Value) -> Result<Reply, AwsError> {
    let seconds = |name| request[name].as_u64().map(Duration::from_secs);
    let most = request["MaxNumberOfMessages"].as_u64().and_then(|it| it.try_into().ok());
    let (wait, hide_for) =
        (seconds("WaitTimeSeconds").unwrap_or_default(), seconds("VisibilityTimeout"));
    let received =
        cloud.receive(text(request, "QueueUrl"), most.unwrap_or(1), wait, hide_for).await?;
    let messages: Vec<_> = received.iter().map(|it| Message::of(it, request)).collect();
    Ok(success(&BTreeMap::from([("Messages", messages)])))
}

fn at_once(
    world: &mut World,
    operation: &str,
    request: &Value,
    base: &str,
) -> Result<Value, AwsError> {
    let (url, name, source) =
        (text(request, "QueueUrl"), text(request, "QueueName"), text(request, "SourceArn"));
    let strings = |field: &str| {
        serde_json::from_value::<Attributes>(request[field].clone()).unwrap_or_default()
    };
    let entries =
        request["Entries"].as_array().map_or(std::slice::from_ref(request), Vec::as_slice);
    Ok(match operation.trim_end_matches("Batch") {
        "CreateQueue" => {
            world.create_queue(name, strings("Attributes"))?.tags = strings("tags");
            json!({"QueueUrl": format!("{base}{name}")})
        }
        "GetQueueUrl" => world.queue(name).map(|_| json!({"QueueUrl": format!("{base}{name}")}))?,
        "ListQueues" => {
            let names = world.queue_names(text(request, "QueueNamePrefix"));
            json!({"QueueUrls": names.iter().map(|it| format!("{base}{it}")).collect::<Value>()})
        }
        "TagQueue" => world.queue(url).map(|queue| json!(queue.tags.extend(strings("Tags"))))?,
        "ListQueueTags" => json!({"Tags": world.queue(url)?.tags}),
        "GetQueueAttributes" => json!({"Attributes": world.attributes(url)?}),
        "DeleteQueue" => world.delete_queue(url).map(|()| json!({}))?,
        "PurgeQueue" => world.queue(url).map(|queue| json!(queue.purge()))?,
        "SendMessage" => {
            let results = world.send(url, entries.iter().map(draft).collect())?;
            batch(request, results, |id| json!({"MessageId": id, "MD5OfMessageBody": ""}))?
        }
        "DeleteMessage" => {
            let receipts = entries.iter().map(|it| text(it, "ReceiptHandle"));
            batch(request, world.delete(url, receipts.collect())?, |()| json!({}))?
        }
        "ChangeMessageVisibility" => {
            let changes = entries.iter().map(|it| {
                (text(it, "ReceiptHandle"), it["VisibilityTimeout"].as_i64().unwrap_or(0))
            });
            batch(request, world.hide(url, changes.collect())?, |()| json!({}))?
        }
        "StartMessageMoveTask" => {
            let destination = request["DestinationArn"].as_str().map(str::to_owned);
            json!(world.start_move(
                source,
                destination,
                request["MaxNumberOfMessagesPerSecond"].as_i64().unwrap_or(500)
            )?)
        }
        "CancelMessageMoveTask" => json!(world.cancel_move(text(request, "TaskHandle"))?),
        "ListMessageMoveTasks" => {
            let task = world.latest_move(source).map(|it| {
                json!({
                    "Status": it.status,
                    "TaskHandle": it.handle,
                    "StartedTimestamp": it.started_at_ms,
                    "ApproximateNumberOfMessagesMoved": it.moved,
                })
            });
            json!({"Results": Vec::from_iter(task)})
        }
        _ => return Err(refusal("UnsupportedOperation")),
    })
    .map(|answer| if answer.is_null() { json!({}) } else { answer })
}

/// The answer to a batch call, or to its single form.
fn batch<T>(
    request: &Value,
    results: EntryResults<T>,
    success: impl Fn(T) -> Value,
) -> Result<Value, AwsError> {
    let (mut successful, mut failed) = (Vec::new(), Vec::new());
    for (position, result) in results.into_iter().enumerate() {
        match (request["Entries"][position].get("Id"), result.map(&success)) {
            (None, result) => return result.map_err(|error| refusal(&error.code)),
            (Some(id), Ok(mut entry)) => {
                entry["Id"] = id.clone();
                successful.push(entry);
            }
            (Some(id), Err(error)) => failed
                .push(json!({"Id": id, "Code": error.code, "SenderFault": error.is_permanent})),
        }
    }
    Ok(Value::from_iter([("Successful", successful), ("Failed", failed)]))
}

fn draft(entry: &Value) -> Draft {
    let attribute = |(name, it): (&String, &Value)| {
        let binary = it["BinaryValue"].as_str().and_then(|it| BASE64_STANDARD.decode(it).ok());
        let value = binary.map_or_else(
            || AttributeValue::Text(text(it, "StringValue").to_owned()),
            AttributeValue::Binary,
        );
        Attribute { name: name.clone(), data_type: text(it, "DataType").to_owned(), value }
    };
    let optional = |json: &Value| json.as_str().map(str::to_owned);
    Draft {
        body: text(entry, "MessageBody").to_owned(),
        attributes: entry["MessageAttributes"]
            .as_object()
            .into_iter()
            .flatten()
            .map(attribute)
            .collect(),
        group: optional(&entry["MessageGroupId"]),
        deduplication_id: optional(&entry["MessageDeduplicationId"]),
        trace_header: optional(&entry["MessageSystemAttributes"]["AWSTraceHeader"]["StringValue"]),
        ..Draft::default()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Message<'a> {
    #[serde(rename = "MessageId")]
    id: &'a str,
    receipt_handle: &'a str,
    body: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes: Option<&'a Attributes>,
    #[serde(rename = "MessageAttributes", skip_serializing_if = "BTreeMap::is_empty")]
    own_attributes: BTreeMap<&'a str, Value>,
}

impl<'a> Message<'a> {
    /// Attributes come only when they are asked for.
    fn of(Received { letter, receipt }: &'a Received, request: &Value) -> Self {
        let attribute = |Attribute { name, data_type, value }: &'a Attribute| {
            let (field, value) = match value {
                AttributeValue::Text(text) => ("StringValue", text.clone()),
                AttributeValue::Binary(bytes) => ("BinaryValue", BASE64_STANDARD.encode(bytes)),
            };
            (name.as_str(), json!({"DataType": data_type, field: value}))
        };
        let asks_for = |names| request[names].is_array();
        let own = letter.message_attributes.iter().filter(|_| asks_for("MessageAttributeNames"));
        Self {
            id: &letter.message_id,
            receipt_handle: &receipt.0,
            body: &letter.body,
            attributes: asks_for("MessageSystemAttributeNames")
                .then_some(&letter.system_attributes),
            own_attributes: own.map(attribute).collect(),
        }
    }
}
