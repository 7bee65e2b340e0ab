//! The envelopes that AWS puts around a failed delivery. What is inside them is kept as it is
//! spelled, since parsing and printing would reorder keys and round numbers.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::value::RawValue;

/// What SNS delivers without raw delivery.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Notification {
    pub topic_arn: String,
    pub message: String,
    pub subject: Option<String>,
    #[serde(default)]
    pub message_attributes: BTreeMap<String, NotificationAttribute>,
    #[serde(rename = "UnsubscribeURL")]
    unsubscribe_url: Option<String>,
}

#[derive(Deserialize)]
pub struct NotificationAttribute {
    #[serde(rename = "Type")]
    pub data_type: String,
    /// Base64, if the type is `Binary`.
    #[serde(rename = "Value")]
    pub value: String,
}

impl Notification {
    pub fn parse(body: &str) -> Option<Self> {
        parse_object(body, "\"TopicArn\"")
    }

    /// The subscription that it was for, which only the link to unsubscribe tells.
    pub fn subscription_arn(&self) -> Option<String> {
        let (_, rest) = self.unsubscribe_url.as_ref()?.split_once("SubscriptionArn=")?;
        let arn = percent_decode_str(rest.split('&').next()?).decode_utf8().ok()?;
        arn.strip_prefix(&self.topic_arn)?.starts_with(':').then(|| arn.to_string())
    }
}

/// What Lambda sends to a function's on-failure destination.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InvocationRecord<'a> {
    request_context: RequestContext,
    #[serde(borrow)]
    request_payload: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestContext {
    function_arn: String,
    condition: String,
}

impl<'a> InvocationRecord<'a> {
    /// Nothing for the record of a success, whose event must not be processed again.
    pub fn parse(body: &'a str) -> Option<Self> {
        let record: Self = parse_object(body, "\"requestPayload\"")?;
        (record.request_context.condition != "Success").then_some(record)
    }

    pub fn function_arn(&self) -> &str {
        &self.request_context.function_arn
    }

    pub fn event(&self) -> &'a str {
        self.request_payload.get()
    }
}

/// An EventBridge event that no input transformer has changed.
#[derive(Deserialize)]
pub struct BusEvent<'a> {
    pub source: String,
    #[serde(rename = "detail-type")]
    pub detail_type: String,
    #[serde(default)]
    pub resources: Vec<String>,
    #[serde(borrow)]
    pub detail: &'a RawValue,
}

impl<'a> BusEvent<'a> {
    pub fn parse(body: &'a str) -> Option<Self> {
        parse_object(body, "\"detail-type\"")
    }
}

/// Most bodies lack `key`, and looking for it is much quicker than parsing.
fn parse_object<'a, T: Deserialize<'a>>(body: &'a str, key: &str) -> Option<T> {
    let may_be = body.trim_start().starts_with('{') && body.contains(key);
    may_be.then(|| serde_json::from_str(body).ok())?
}
