//! What a letter says about where it was going.

use super::{InvocationRecord, Notification};
use crate::letters::{letter::Attribute, queue::QueueArn};

/// What SNS adds to a message that it could not deliver. Lambda uses the same names.
pub const SNS_FAILURE_ATTRIBUTES: [&str; 3] = ["RequestID", "ErrorCode", "ErrorMessage"];

/// Only `Queue` is recorded by SQS. Anyone who may send to the dead-letter queue can write the
/// rest, so they are claims to check against the account's configuration.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Queue(QueueArn),
    /// An asynchronous invocation. Only an on-failure destination's record names its function.
    Function {
        arn: Option<String>,
    },
    /// With raw delivery, a letter names neither.
    Subscription {
        topic: Option<String>,
        arn: Option<String>,
    },
    Rule {
        arn: String,
        target: String,
    },
    Schedule,
    Unknown,
}

impl Origin {
    pub fn of(source_queue_arn: Option<&str>, attributes: &[Attribute], body: &str) -> Self {
        if let Some(source) = source_queue_arn {
            return source.parse().map_or(Self::Unknown, Self::Queue);
        }
        let attribute = |name: &str| {
            let found = attributes.iter().find(|attribute| attribute.name == name)?;
            str::from_utf8(found.value.as_bytes()).ok()
        };
        // Attributes come first, since the event that failed may itself be any kind of envelope.
        let error_code = attribute("RequestID").and(attribute("ErrorCode"));
        if error_code.is_some_and(is_lambdas) {
            return Self::Function { arn: None };
        }
        if attribute("SCHEDULE_ARN").is_some() {
            return Self::Schedule;
        }
        if let (Some(arn), Some(target)) = (attribute("RULE_ARN"), attribute("TARGET_ARN")) {
            return Self::Rule { arn: arn.to_owned(), target: target.to_owned() };
        }
        match (Notification::parse(body), error_code) {
            (Some(notification), Some(_)) => Self::of_subscription(notification),
            (None, Some(_)) => Self::Subscription { topic: None, arn: None },
            (Some(notification), None) => Self::of_function_through_topic(&notification)
                .unwrap_or_else(|| Self::of_subscription(notification)),
            (None, None) => Self::of_invocation_record(body).unwrap_or(Self::Unknown),
        }
    }

    fn of_subscription(notification: Notification) -> Self {
        let arn = notification.subscription_arn();
        Self::Subscription { topic: Some(notification.topic_arn), arn }
    }

    fn of_invocation_record(body: &str) -> Option<Self> {
        let record = InvocationRecord::parse(body)?;
        Some(Self::Function { arn: Some(record.function_arn().to_owned()) })
    }

    /// A function can send its failures to a topic, to which the dead-letter queue subscribes.
    fn of_function_through_topic(notification: &Notification) -> Option<Self> {
        let attribute = |name: &str| notification.message_attributes.get(name);
        match attribute("RequestID").and(attribute("ErrorCode")) {
            Some(code) if is_lambdas(&code.value) => Some(Self::Function { arn: None }),
            _ => Self::of_invocation_record(&notification.message),
        }
    }
}

/// Lambda's code is an HTTP status, where that of SNS is a name.
fn is_lambdas(error_code: &str) -> bool {
    !error_code.contains(char::is_alphabetic)
}

/// `sqs` for the ARN of a queue, `lambda` for that of a function, and so on.
pub fn service_of(arn: &str) -> Option<&str> {
    arn.strip_prefix("arn:")?.split(':').nth(1)
}
