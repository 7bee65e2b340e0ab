use dlo_model::{QueueArn, QueueName};
use dlo_redrive::{LookupError, RedriveError};
use dlo_runtime::aws::AwsError;
use dlo_store::StoreError;
use dlo_sweep::LockError;

#[derive(Debug, thiserror::Error)]
pub enum OperationError {
    /// What can go wrong whenever a queue or its ledger is read or held.
    #[error(transparent)]
    Redrive(#[from] RedriveError),
    #[error(
        "there is no queue `{0}` in this account and Region; check its name, --region and --profile"
    )]
    NoSuchQueue(QueueName),
    #[error("there is no queue `{given}` in this account and Region; did you mean `{nearest}`?")]
    MisspeltQueue { given: QueueName, nearest: QueueName },
    #[error("this bucket serves {serves}, not {given}; check --bucket and --region")]
    WrongBucket { serves: QueueArn, given: QueueArn },
    #[error(
        "bucket `{0}` holds nothing of Dead Letter Office's; check --bucket against the stack's output BucketName, or archive a queue with `dlo sweep`"
    )]
    UnusedBucket(String),
    #[error(
        "`{function}` uses this bucket, and is too old to read what this dlo writes. Deploy this release's stack first; its first run, within five minutes, migrates the ledgers"
    )]
    DeployFirst { function: String },
    #[error(
        "an older release wrote this bucket, and dlo cannot tell whether its functions still watch `{queue}` ({why}). Deploy this release's stack, which migrates the ledgers; or, if no stack uses the bucket, run `dlo migrate --force`"
    )]
    CannotTell { queue: QueueName, why: String },
    #[error(
        "this account and Region have no Dead Letter Office stack; check --profile and --region, or start one with `dlo init`. For an archive with no stack, pass --bucket or set DLO_BUCKET"
    )]
    NoStack,
    #[error("there are several stacks here; choose one with --stack {}", .0.join(" or --stack "))]
    SeveralStacks(Vec<String>),
    #[error(
        "this account and Region have no Dead Letter Office stack `{given}`; {}",
        if others.is_empty() { "check --profile and --region".to_owned() } else { format!("choose --stack {}", others.join(" or --stack ")) }
    )]
    NoSuchStack { given: String, others: Vec<String> },
    #[error(
        "the stack could not be looked for; use a role with its ReadPolicy, or pass --bucket or set DLO_BUCKET to its output BucketName ({0})"
    )]
    CannotFindStack(AwsError),
    #[error(
        "stack {stack} does not watch `{queue}`, so a drill would never be seen; add its ARN to WatchQueues"
    )]
    NotWatched { stack: String, queue: QueueName },
    #[error("{function} could not sweep: {why}")]
    SweepFailed { function: String, why: String },
    #[error("ticket {given} is that of {}; give one of those ids", incidents.join(" and "))]
    AmbiguousTicket { given: String, incidents: Vec<String> },
    #[error("those incidents are in `{0}` and `{1}`; take one queue at a time")]
    SeveralQueues(QueueName, QueueName),
    #[error("name the dead-letter queue to drill: `dlo drill QUEUE`")]
    NoQueueToDrill,
    #[error("no job's id starts with `{0}`; `dlo jobs --all` lists them")]
    UnknownJob(String),
    #[error("several jobs' ids start with `{0}`; give more of the id")]
    AmbiguousJob(String),
    #[error("SQS refused the letter: {0}")]
    DrillRefused(String),
}

impl OperationError {
    /// Whether the command must be given more, or something else.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::NoStack
                | Self::SeveralStacks(_)
                | Self::NoSuchStack { .. }
                | Self::CannotFindStack(_)
                | Self::AmbiguousTicket { .. }
                | Self::SeveralQueues(..)
                | Self::NoQueueToDrill
                | Self::AmbiguousJob(_)
        )
    }

    pub fn is_interruption(&self) -> bool {
        matches!(self, Self::Redrive(RedriveError::Interrupted))
    }

    /// Whether it is about what one queue has stored, so that the others can still be read.
    pub(crate) fn is_of_one_ledger(&self) -> bool {
        let Self::Redrive(RedriveError::Lock(LockError::Store(error))) = self else { return false };
        matches!(error, StoreError::Damaged { .. } | StoreError::Newer { .. })
    }
}

impl From<AwsError> for OperationError {
    fn from(error: AwsError) -> Self {
        Self::Redrive(error.into())
    }
}

impl From<StoreError> for OperationError {
    fn from(error: StoreError) -> Self {
        Self::Redrive(error.into())
    }
}

impl From<LockError> for OperationError {
    fn from(error: LockError) -> Self {
        Self::Redrive(error.into())
    }
}

impl From<LookupError> for OperationError {
    fn from(error: LookupError) -> Self {
        Self::Redrive(error.into())
    }
}
