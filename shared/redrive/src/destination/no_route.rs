//! Why the account's configuration gives a letter no destination.

use dlo_model::{QueueArn, text};
use dlo_runtime::aws::AwsError;

const CLAIM_MAX_CHARS: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum NoRoute {
    #[error(transparent)]
    Lookup(#[from] AwsError),
    #[error(
        "no {0} of this account sends its failures to this queue; restore that setting, or choose a destination with --to"
    )]
    NoneConfigured(&'static str),
    #[error(
        "it names {0}, which is not set to send failures to this queue, so the letter is not trusted; check it, and choose a destination with --to"
    )]
    Unconfirmed(String),
    #[error(
        "it does not say which of these it was for: {}; choose one with --to, and give each its own dead-letter queue",
        .0.join(", ")
    )]
    Ambiguous(Vec<String>),
    #[error(
        "its subscriber is reached by {protocol}, which only SNS can deliver to; choose a queue or a function with --to, or pass --to {topic} to publish it to every subscriber again"
    )]
    OtherProtocol { protocol: String, topic: String },
    #[error(
        "its target, {0}, is neither a queue nor a function; choose one with --to, or name the bus there to have every rule match it again"
    )]
    OtherTarget(String),
    #[error(
        "its rule transforms the input of {0}, which only EventBridge can do; write the input yourself and send it with --file and --to, or name the bus with --to to have every rule match it again"
    )]
    TransformedInput(String),
    #[error(
        "EventBridge Scheduler keeps the call that it tried to make, and may cut it short; check the letter, and choose a destination with --to"
    )]
    Schedule,
    #[error(
        "it could be for any of more than {0} subscriptions, which are too many to check; choose a destination with --to"
    )]
    TooManySubscriptions(usize),
    #[error("only queues can be reached from here; choose one with --to")]
    OnlyQueues,
}

impl NoRoute {
    /// `claim` is from a letter, and is about to be shown in a terminal.
    pub(super) fn unconfirmed(claim: &str) -> Self {
        Self::Unconfirmed(text::clip(claim, CLAIM_MAX_CHARS).escape_debug().to_string())
    }
}

/// What follows the account in `arn`, if that is of `service` in the queue's own account and Region.
/// Nothing else is looked up for a letter, since a stranger's settings could say anything.
pub fn resource_beside<'a>(queue: &QueueArn, service: &str, arn: &'a str) -> Option<&'a str> {
    let (partition, region, account) = (queue.partition(), queue.region(), queue.account());
    arn.strip_prefix(&format!("arn:{partition}:{service}:{region}:{account}:"))
}
