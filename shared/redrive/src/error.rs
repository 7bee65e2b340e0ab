use dlo_model::{
    QueueName,
    ledger::{Holder, JobId},
};
use dlo_runtime::aws::AwsError;
use dlo_store::StoreError;
use dlo_sweep::LockError;

use crate::{LookupError, NoRoute, NotACopy};

#[derive(Debug, thiserror::Error)]
pub enum RedriveError {
    #[error(transparent)]
    Lock(#[from] LockError),
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    NotACopy(#[from] NotACopy),
    #[error("{0}; try again when that sweep or redrive has ended")]
    StillLocked(StoreError),
    #[error("interrupted before anything was sent or deleted")]
    Interrupted,
    #[error(
        "SQS is moving this queue's letters; wait, or run `dlo redrive {0} --managed --cancel`"
    )]
    MoveRunning(QueueName),
    #[error("SQS is not moving the letters of `{0}`")]
    NoMove(QueueName),
    #[error(
        "SQS accepted the move but does not list it, so it could not be followed or recorded; see the dead-letter queue redrive tasks of `{0}` in the console"
    )]
    MoveNotListed(QueueName),
    #[error(
        "{0} of its letters cannot be reached, and would be moved unarchived; redrive without --managed"
    )]
    UnarchivedInMove(u64),
    #[error("the archive has no letter `{0}`; leave `message_id` as `dlo letters` printed it")]
    EditedId(String),
    #[error("SQS did not record a source queue for {letter}; choose one with --to")]
    NoSourceQueue { letter: String },
    #[error(
        "SQS did not record a source queue for {letter}, which says that it failed in `{named}`; if that is right, pass --to {named}"
    )]
    OnlyNamedSource { letter: String, named: QueueName },
    #[error("the source queue of {letter} cannot be used, so choose one with --to: {error}")]
    UnusableSourceQueue { letter: String, error: AwsError },
    #[error("`{0}` is not a queue's name, URL or ARN, or the ARN of a function, a topic or a bus")]
    NotADestination(String),
    #[error("{letter} cannot be sent back: {why}")]
    NoRoute { letter: String, why: NoRoute },
    #[error(
        "{letter} cannot be sent: it holds no payload, only a position in a stream; replay the stream from there"
    )]
    NoPayload { letter: String },
    #[error(
        "the destination has throttled every send for five minutes; run this again when it has room"
    )]
    Throttled,
    #[error(
        "job {job} was approved for other destinations than {found}; cancel it with `dlo jobs cancel {job}`, and plan again"
    )]
    DestinationChanged { job: JobId, found: String },
    #[error("job {job} is being run by {runner}; follow it with `dlo jobs follow {job}`")]
    JobIsRunning { job: JobId, runner: Holder },
    #[error(
        "job {0} is watching no wave just now, or already a later one; `dlo jobs` shows its progress"
    )]
    NoWaveIsWatched(JobId),
    #[error("job {0} has ended; `dlo jobs --all` says how")]
    JobHasEnded(JobId),
    #[error(
        "what was approved for job {0} is no longer in the journal; cancel it with `dlo jobs cancel {0}`, and plan again"
    )]
    ApprovalIsLost(JobId),
    #[error("the destination is the dead-letter queue itself; choose another with --to")]
    DestinationIsOrigin,
    #[error("{letter} cannot be sent to `{destination}`: {why}")]
    Unfit { letter: String, destination: String, why: &'static str },
}

impl From<StoreError> for RedriveError {
    fn from(error: StoreError) -> Self {
        Self::Lock(error.into())
    }
}

impl From<AwsError> for RedriveError {
    fn from(error: AwsError) -> Self {
        Self::Lock(error.into())
    }
}

impl RedriveError {
    /// The failed call behind this error, if there is one.
    pub fn aws_error(&self) -> Option<&AwsError> {
        match self {
            Self::Lock(LockError::Queue(error) | LockError::Store(StoreError::Aws(error)))
            | Self::NoRoute { why: NoRoute::Lookup(error), .. }
            | Self::UnusableSourceQueue { error, .. } => Some(error),
            _ => None,
        }
    }
}
