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
