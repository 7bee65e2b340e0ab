//! An error as one line, with the cause and the fix.

use dlo_operations::OperationError;
use dlo_redrive::{LookupError, RedriveError};
use dlo_runtime::aws::{AwsError, Fault};

const LOG_IN_AGAIN: &str = "the credentials have expired or are wrong: run `aws login` or `aws sso login`, or pass --profile";

/// The person must give more, or something else.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

pub fn is_usage(error: &anyhow::Error) -> bool {
    error.is::<Usage>()
        || error.downcast_ref().is_some_and(OperationError::is_usage)
        || matches!(
            redrive_error(error),
            Some(
                RedriveError::Lookup(LookupError::AmbiguousIncident { .. })
                    | RedriveError::NotACopy(_)
            )
        )
}

/// Whether it is that nothing has the name or the id that was given.
pub fn is_unknown(error: &anyhow::Error) -> bool {
    matches!(redrive_error(error), Some(RedriveError::Lookup(_)))
        || error.is::<LookupError>()
        || matches!(
            error.downcast_ref(),
            Some(
                OperationError::UnknownJob(_)
                    | OperationError::NoSuchQueue(_)
                    | OperationError::MisspeltQueue { .. }
            )
        )
}

pub fn describe(error: &anyhow::Error) -> String {
    if let Some(OperationError::CannotFindStack(cause)) = error.downcast_ref()
        && is_stale(cause)
    {
        return format!("{}; {LOG_IN_AGAIN}", cause.to_string().trim_end_matches('.'));
    }
    with_remedy(format!("{error:#}"), redrive_error(error), "ReadPolicy or RedrivePolicy")
}

/// The same, for an erasure's failure in one queue among several.
pub fn describe_erasure(error: &OperationError) -> String {
    let inner = if let OperationError::Redrive(inner) = error { Some(inner) } else { None };
    with_remedy(error.to_string(), inner, "ReadPolicy and ErasePolicy")
}

/// `policies` are those of the stack that allow what the command does.
fn with_remedy(cause: String, error: Option<&RedriveError>, policies: &str) -> String {
    match error.and_then(RedriveError::aws_error).and_then(|error| remedy(error, policies)) {
        Some(remedy) => format!("{}; {remedy}", cause.trim_end_matches('.')),
        None => cause,
    }
}

pub fn redrive_error(error: &anyhow::Error) -> Option<&RedriveError> {
    match error.downcast_ref() {
        Some(OperationError::Redrive(error)) => Some(error),
        _ => error.downcast_ref(),
    }
}

fn remedy(error: &AwsError, policies: &str) -> Option<String> {
    let AwsError { action, code, .. } = error;
    let is_opt_in =
        ["sns:", "events:", "lambda:"].iter().any(|service| action.starts_with(service));
    Some(match error.fault() {
        _ if is_stale(error) => LOG_IN_AGAIN.to_owned(),
        _ if code == "NoSuchBucket" || code == "PermanentRedirect" => {
            "check --bucket and --region against the stack's BucketName output".to_owned()
        }
        _ if code == "NoReply" => "check the network, the Region and AWS_ENDPOINT_URL".to_owned(),
        Fault::Forbidden if action.starts_with("secretsmanager:") => {
            format!("use a role that allows `{action}`")
        }
        _ if is_opt_in && (error.fault() == Fault::Forbidden || code == "AuthorizationError") => {
            format!(
                "use a role that allows `{action}`; the stack's RedrivePolicy does once RedriveTargets lists the destination"
            )
        }
        Fault::Forbidden if action.starts_with("s3:") && action.contains("Version") => {
            format!("use a role that allows `{action}`, such as one with the stack's ErasePolicy")
        }
        Fault::Forbidden => {
            format!("use a role that allows `{action}`, such as one with the stack's {policies}")
        }
        _ => return None,
    })
}

fn is_stale(error: &AwsError) -> bool {
    const STALE: [&str; 6] = [
        "Expired",
        "InvalidClientTokenId",
        "InvalidAccessKeyId",
        "UnrecognizedClient",
        "InvalidToken",
        "Signature",
    ];
    STALE.iter().any(|sign| error.code.contains(sign))
}
