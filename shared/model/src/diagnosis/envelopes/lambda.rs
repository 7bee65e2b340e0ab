//! What Lambda sends when an asynchronous invocation fails, and the events inside.

use std::iter;

use serde_json::Value;

use super::{Attributes, Inside};
use crate::diagnosis::{
    findings::{Findings, Rank, join_error},
    name,
};

pub fn read_dead_letter(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    let request = attributes.get("RequestID")?;
    let code = attributes.get("ErrorCode").filter(|code| !code.contains(char::is_alphabetic))?;
    // 200 means that the function ran, and the error is its own.
    let status = (code != "200").then(|| format!("HTTP {code}"));
    found.error(Rank::Declared, status.as_deref(), attributes.get("ErrorMessage"));
    found.request_id(Some(request));
    Some(())
}

pub fn open_destination(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let context = &json["requestContext"];
    let response = &json["responsePayload"];
    let condition = context["condition"].as_str()?;
    json.get("requestPayload")?;
    // The runtimes of Java and .NET nest each wrapped error under `cause`.
    let root = iter::successors(response.get("cause"), |error| error.get("cause"))
        .filter_map(|error| join_error(error["errorType"].as_str(), error["errorMessage"].as_str()))
        .last();
    found.chain(response["errorType"].as_str(), response["errorMessage"].as_str(), root.as_deref());
    // Running out of retries says only that something else went wrong.
    let rank = if matches!(condition, "RetriesExhausted" | "Success") {
        Rank::Fallback
    } else {
        Rank::Declared
    };
    found.error(rank, Some(condition), None);
    found.target(context["functionArn"].as_str());
    found.request_id(context["requestId"].as_str());
    Some(Inside::take(json, "/requestPayload"))
}

/// The event that a function was invoked with. Its first record stands for all.
pub fn open_event(json: &mut Value, _: &mut Findings) -> Option<Inside> {
    let record = json.get_mut("Records")?.get_mut(0)?;
    if record["Sns"].is_object() {
        return Some(Inside::take(record, "/Sns"));
    }
    let text = record["body"].as_str().filter(|_| record["eventSource"] == "aws:sqs")?.to_owned();
    Some(Inside::Message { text, attributes: record["messageAttributes"].take() })
}

/// An event from any other service: `aws:dynamodb:INSERT`, `aws:kinesis:record` or `aws:ses`.
pub fn open_records(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let record = json.get("Records")?.get(0)?;
    let source = record["eventSource"].as_str().filter(|source| source.starts_with("aws:"))?;
    if source == "aws:s3" {
        return None;
    }
    let kind = match record["eventName"].as_str() {
        Some(event) if event.starts_with(source) => event.to_owned(),
        Some(event) => format!("{source}:{event}"),
        None => source.to_owned(),
    };
    if found.current.lacks_kind() {
        found.current.kind(Rank::Declared, name::identifier(&kind).as_deref());
    }
    Some(Inside::Itself)
}
