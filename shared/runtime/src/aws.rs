//! Configuration for the AWS SDK, and its errors in the few kinds that callers act on.

use std::{error::Error, time::Duration};

use aws_config::{BehaviorVersion, ConfigLoader, timeout::TimeoutConfig};
use aws_smithy_runtime_api::client::{orchestrator::HttpResponse, result::SdkError};
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use dlo_model::text;

const MESSAGE_MAX_CHARS: usize = 400;

/// The standard configuration, with timeouts: by default a call to S3 can hang for ever.
pub fn loader() -> ConfigLoader {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(3))
        .operation_attempt_timeout(Duration::from_secs(20))
        .operation_timeout(Duration::from_secs(45));
    aws_config::defaults(BehaviorVersion::latest()).timeout_config(timeouts.build())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Missing,
    Forbidden,
    /// A conditional write met another writer.
    Conflict,
    /// SQS's in-flight cap.
    OverLimit,
    Other,
}

/// Holds a service's own words about a call, and nothing of the data it carried.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{action} failed: {code}: {message}")]
pub struct AwsError {
    /// As IAM spells it: `sqs:ReceiveMessage`.
    pub action: &'static str,
    pub code: String,
    pub message: String,
}

impl AwsError {
    pub fn new(action: &'static str, code: &str, message: &str) -> Self {
        Self { action, code: code.to_owned(), message: text::clip(message, MESSAGE_MAX_CHARS) }
    }

    /// For `map_err` on an SDK call.
    pub fn of<E>(action: &'static str) -> impl FnOnce(SdkError<E, HttpResponse>) -> Self
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        move |error| match (error.code(), error.raw_response()) {
            (Some(code), _) => Self::new(action, code, error.message().unwrap_or("no detail")),
            // A parser's complaint could quote the reply, which may hold a letter.
            (None, Some(reply)) => {
                Self::new(action, &format!("HTTP {}", reply.status().as_u16()), "unreadable reply")
            }
            (None, None) => Self::new(action, "NoReply", &root_cause(&error)),
        }
    }

    pub fn fault(&self) -> Fault {
        match self.code.trim_start_matches("AWS.SimpleQueueService.") {
            "NonExistentQueue"
            | "QueueDoesNotExist"
            | "NoSuchKey"
            | "NoSuchVersion"
            | "ResourceNotFoundException" => Fault::Missing,
            "PreconditionFailed" | "ConditionalRequestConflict" => Fault::Conflict,
            "OverLimit" => Fault::OverLimit,
            code if code.contains("AccessDenied") || code == "HTTP 403" => Fault::Forbidden,
            _ => Fault::Other,
        }
    }
}

pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
