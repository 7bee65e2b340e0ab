//! The JSON protocol of CloudWatch Logs.

use dlo_logs::{Api, Filter, Order, Span};
use dlo_runtime::aws::AwsError;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::reply::{Reply, reply};
use crate::{Access, Cloud, World, refusal};

/// The fields of every operation.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    #[serde(alias = "logGroupIdentifier")]
    log_group_name: String,
    log_group_class: String,
    log_stream_name: String,
    log_stream_names: Vec<String>,
    log_events: Vec<InputEvent>,
    start_time: i64,
    end_time: Option<i64>,
    filter_pattern: Option<String>,
    start_from_head: Option<bool>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
struct InputEvent {
    timestamp: i64,
    message: String,
}

pub async fn answer(cloud: &Cloud, operation: &str, body: &[u8]) -> Reply {
    let result = match serde_json::from_slice(body) {
        Ok(request) if operation == "FilterLogEvents" => filter(cloud, &request).await,
        Ok(request) => write(&mut cloud.world(), operation, &request).map(|()| json!({})),
        Err(_) => Err(refusal("InvalidParameterException")),
    };
    match result {
        Ok(answer) => reply(200, answer.to_string()),
        Err(AwsError { code, message, .. }) => {
            let status = if code == "ServiceUnavailableException" { 503 } else { 400 };
            reply(status, json!({"__type": code, "message": message}).to_string())
        }
    }
}

async fn filter(cloud: &Cloud, request: &Request) -> Result<Value, AwsError> {
    let to = request.end_time.map_or(Ok(Timestamp::MAX), time)?;
    let is_from_head = request.start_from_head.unwrap_or(true);
    let filter = Filter {
        group: &request.log_group_name,
        streams: &request.log_stream_names,
        span: Span { from: time(request.start_time)?, to },
        pattern: request.filter_pattern.as_deref(),
        order: if is_from_head { Order::OldestFirst } else { Order::NewestFirst },
        token: request.next_token.as_deref(),
    };
    let page = cloud.filter(filter).await?;
    let events = page.events.into_iter().map(|event| {
        let timestamp = event.at.as_millisecond();
        json!({"logStreamName": event.stream, "timestamp": timestamp, "message": event.text})
    });
    let mut answer = json!({"events": events.collect::<Vec<_>>()});
    if let Some(token) = page.next {
        answer["nextToken"] = token.into();
    }
    Ok(answer)
}

fn write(world: &mut World, operation: &str, request: &Request) -> Result<(), AwsError> {
    let arrives_at = world.now() + SignedDuration::from_millis(world.logs.faults.ingestion_ms);
    let (logs, name) = (&mut world.logs, &request.log_group_name);
    logs.count(operation);
    match (operation, logs.groups.get_mut(name)) {
        ("CreateLogGroup", Some(_)) => return Err(refusal("ResourceAlreadyExistsException")),
        ("CreateLogGroup", None) => {
            let is_standard = request.log_group_class != "INFREQUENT_ACCESS";
            logs.group(name).access =
                if is_standard { Access::Allowed } else { Access::InfrequentAccess };
        }
        ("CreateLogStream" | "PutLogEvents", None) => {
            return Err(refusal("ResourceNotFoundException"));
        }
        ("CreateLogStream", Some(_)) => {}
        ("PutLogEvents", Some(group)) => {
            for InputEvent { timestamp, message } in &request.log_events {
                group.put_late(&request.log_stream_name, time(*timestamp)?, message, arrives_at);
            }
        }
        _ => return Err(refusal("UnknownOperationException")),
    }
    Ok(())
}

fn time(millisecond: i64) -> Result<Timestamp, AwsError> {
    Timestamp::from_millisecond(millisecond).map_err(|_| refusal("InvalidParameterException"))
}
