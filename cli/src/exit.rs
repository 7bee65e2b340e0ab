//! Exit codes, and errors as one line with the cause and the fix.

use dlo_runtime::aws::{AwsError, Fault};
use dlo_store::StoreError;
use dlo_sweep::CustodyError;

use crate::output;

/// Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Partial = 3,
    Unconfirmed = 4,
    CameBack = 5,
    Interrupted = 130,
}

/// An error with an exit code of its own.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Refusal(pub Exit, pub String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    Refusal(Exit::Usage, message.into()).into()
}

pub fn report(error: &anyhow::Error, json: bool) -> Exit {
    let line = describe(error);
    output::say_error(&line);
    if json {
        // The error is already on stderr, so a failure to repeat it here loses nothing.
        let _ = output::json(&serde_json::json!({"error": line}));
    }
    error.downcast_ref().map_or(Exit::Failed, |Refusal(exit, _)| *exit)
}

pub fn describe(error: &anyhow::Error) -> String {
    let cause = format!("{error:#}");
    match aws_error(error).and_then(remedy) {
        Some(remedy) => format!("{}; {remedy}", cause.trim_end_matches('.')),
        None => cause,
    }
}

pub fn aws_error(error: &anyhow::Error) -> Option<&AwsError> {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(StoreError::Aws(error)), _)
        | (_, Some(CustodyError::Queue(error) | CustodyError::Store(StoreError::Aws(error)))) => {
            Some(error)
        }
        _ => error.downcast_ref(),
    }
}

fn remedy(error: &AwsError) -> Option<String> {
    const STALE: [&str; 6] = [
        "Expired",
        "InvalidClientTokenId",
        "InvalidAccessKeyId",
        "UnrecognizedClient",
        "InvalidToken",
        "Signature",
    ];
    let AwsError { action, code, .. } = error;
    Some(match error.fault() {
        _ if STALE.iter().any(|sign| code.contains(sign)) => {
            "the credentials have expired or are wrong: run `aws sso login`, or pass --profile"
                .to_owned()
        }
        _ if code == "NoSuchBucket" || code == "PermanentRedirect" => {
            "check --bucket and --region against the stack's BucketName output".to_owned()
        }
        _ if code == "NoReply" => "check the network, the Region and AWS_ENDPOINT_URL".to_owned(),
        Fault::Forbidden => format!(
            "use a role that allows `{action}`, such as one with the stack's ReadPolicy or RedrivePolicy"
        ),
        _ => return None,
    })
}
