//! Turning a letter back into the message that its destination would have had.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use dlo_model::{
    Attribute, AttributeValue, Record, diagnosis,
    origin::{
        InvocationRecord, Notification, NotificationAttribute, Origin, SNS_FAILURE_ATTRIBUTES,
    },
};
use serde_json::{Value, json};

#[derive(Clone)]
pub enum Form {
    AsItIs,
    /// The event that a function was first given.
    FirstEvent,
    SnsEnvelope,
    SnsRaw,
    /// What SNS invokes a function with.
    SnsEvent {
        subscription: String,
    },
    /// What a rule gives its target. For a FIFO queue, the rule has the group.
    RuleEvent {
        group: Option<String>,
    },
}

impl Form {
    /// For a function that a person has named.
    pub fn for_function(origin: Origin) -> Self {
        match origin {
            Origin::Function { .. } => Self::FirstEvent,
            Origin::Subscription { arn, .. } => {
                Self::SnsEvent { subscription: arn.unwrap_or_default() }
            }
            _ => Self::AsItIs,
        }
    }

    /// The letter, with the body, attributes and group that are to be sent.
    pub fn apply<'r, 'a>(&self, letter: &'r Record<'a>) -> Cow<'r, Record<'a>> {
        let mut message = Cow::Borrowed(letter);
        match self {
            Self::AsItIs => {}
            Self::FirstEvent => message.to_mut().body = first_event(letter).into(),
            Self::SnsEnvelope => remove_sns_failure(message.to_mut()),
            Self::SnsRaw => match Notification::parse(&letter.body) {
                Some(notification) => open_notification(notification, message.to_mut()),
                None => remove_sns_failure(message.to_mut()),
            },
            Self::SnsEvent { subscription } => {
                if let Some(event) = sns_event(&letter.body, subscription) {
                    message.to_mut().body = event.into();
                }
            }
            Self::RuleEvent { group } => {
                let message = message.to_mut();
                // A rule gives its target no attributes, so all of these are about the failure.
                message.message_attributes = Vec::new().into();
                let group = group.clone().map(|group| ("MessageGroupId".to_owned(), group));
                message.system_attributes.to_mut().extend(group);
            }
        }
        message
    }
}

/// It takes off one record, and no more: the event itself may be the record of another function.
fn first_event(letter: &Record<'_>) -> String {
    let event_in = |text: &str| InvocationRecord::parse(text).map(|it| it.event().to_owned());
    if has_failure_attributes(letter) {
        return letter.body.to_string();
    }
    match Notification::parse(&letter.body) {
        Some(relayed) if relayed.message_attributes.contains_key("ErrorCode") => relayed.message,
        Some(relayed) => event_in(&relayed.message).unwrap_or(relayed.message),
        None => event_in(&letter.body).unwrap_or_else(|| letter.body.to_string()),
    }
}

/// One of these names without the other is the sender's own attribute.
fn has_failure_attributes(letter: &Record<'_>) -> bool {
    let has = |name: &str| letter.message_attributes.iter().any(|it| it.name == name);
    has("RequestID") && has("ErrorCode")
}

fn remove_sns_failure(message: &mut Record<'_>) {
    if has_failure_attributes(message) {
        let attributes = message.message_attributes.to_mut();
        attributes.retain(|it| !SNS_FAILURE_ATTRIBUTES.contains(&it.name.as_str()));
    }
}

fn open_notification(notification: Notification, message: &mut Record<'_>) {
    let attribute = |(name, NotificationAttribute { data_type, value })| {
        let bytes = BASE64_STANDARD.decode(&value).ok().filter(|_| data_type.starts_with("Binary"));
        let value = bytes.map_or(AttributeValue::Text(value), AttributeValue::Binary);
        Attribute { name, data_type, value }
    };
    message.body = notification.message.into();
    message.message_attributes =
        notification.message_attributes.into_iter().map(attribute).collect();
}

/// Nothing, for a body that is not a notification.
fn sns_event(body: &str, subscription: &str) -> Option<String> {
    Notification::parse(body)?;
    let Value::Object(mut fields) = diagnosis::parse_body(body)? else { return None };
    // A function gets these two under another spelling, and the next two even when they are empty.
    for (from, to) in [("SigningCertURL", "SigningCertUrl"), ("UnsubscribeURL", "UnsubscribeUrl")] {
        if let Some(url) = fields.remove(from) {
            fields.insert(to.to_owned(), url);
        }
    }
    fields.entry("Subject").or_insert(Value::Null);
    fields.entry("MessageAttributes").or_insert(json!({}));
    let record = json!({
        "EventSource": "aws:sns",
        "EventVersion": "1.0",
        "EventSubscriptionArn": subscription,
        "Sns": fields,
    });
    Some(json!({"Records": [record]}).to_string())
}
