//! NServiceBus's messages, whose headers are in the body or in one attribute.

use serde_json::Value;

use super::{Attributes, Inside};
use crate::diagnosis::{
    Clue, Form, chain,
    findings::{Findings, Rank},
};

pub fn read(attributes: &Attributes<'_>, found: &mut Findings) -> Option<()> {
    read_headers(&attributes.json("NServiceBus.AmazonSQS.Headers")?, found);
    Some(())
}

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    json["Headers"].as_object()?.keys().find(|name| name.starts_with("NServiceBus."))?;
    read_headers(&json["Headers"], found);
    if json["S3BodyKey"].as_str().is_some_and(|key| !key.is_empty()) {
        found.clue(Clue::PayloadInS3);
        return Some(Inside::Unreadable(Form::Elsewhere));
    }
    Some(Inside::take_base64(json, "/Body"))
}

fn read_headers(headers: &Value, found: &mut Findings) {
    let header = |name: &str| headers[format!("NServiceBus.{name}")].as_str();
    // After the type comes its assembly, whose version changes with each release.
    found.kind(
        Rank::Declared,
        header("EnclosedMessageTypes").and_then(|types| types.split([',', ';']).next()),
    );
    found.chain(
        header("ExceptionInfo.ExceptionType"),
        header("ExceptionInfo.Message"),
        header("ExceptionInfo.StackTrace").and_then(chain::root_cause),
    );
    found.request_id(header("MessageId"));
    found.failed_queue(header("FailedQ"));
    found.trace(headers["traceparent"].as_str());
}
