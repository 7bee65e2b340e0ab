//! A batch from Kinesis or DynamoDB Streams that Lambda or an EventBridge pipe gave up on.

use serde_json::Value;

use super::Inside;
use crate::diagnosis::{
    Clue, Form,
    findings::{Findings, Rank},
    stream_range::StreamRange,
};

pub fn open(json: &mut Value, found: &mut Findings) -> Option<Inside> {
    let batch = json.get("KinesisBatchInfo").or(json.get("DDBStreamBatchInfo"))?;
    // Lambda calls it `requestContext`, and a pipe `context`.
    let context = json.get("requestContext").unwrap_or(&json["context"]);
    let stream = batch["streamArn"].as_str().and_then(|arn| arn.split('/').nth(1));
    found.kind(Rank::Declared, Some(&format!("a batch from {}", stream.unwrap_or("a stream"))));
    found.error(Rank::Declared, context["condition"].as_str(), None);
    found.target(context["functionArn"].as_str().or(context["partnerResourceArn"].as_str()));
    found.request_id(context["requestId"].as_str());
    found.clue(Clue::PayloadInStream);
    found.stream_range = StreamRange::of_batch(batch);
    Some(Inside::Unreadable(Form::Elsewhere))
}
