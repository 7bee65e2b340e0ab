use dlo_model::{QueueArn, QueueName, ledger::Reason};
use dlo_runtime::aws::{AwsError, Fault};
use dlo_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error(transparent)]
    Store(#[from] StoreError),
    /// From SQS. Those from S3 are inside a [`StoreError`].
    #[error(transparent)]
    Queue(#[from] AwsError),
    #[error("this bucket serves {0}; each account and Region needs its own")]
    BucketServesAnother(QueueArn),
    #[error(
        "`{queue}` has a redrive policy, so it looks like a source queue; its dead-letter queue is `{dead_letter_queue}`"
    )]
    SourceQueue { queue: QueueName, dead_letter_queue: QueueName },
}

impl LockError {
    /// Why a sweep that met this error fell short.
    pub fn reason(&self) -> Reason {
        match self {
            Self::Store(error) if error.is_another_run() => Reason::AnotherSweep,
            Self::Store(StoreError::OutOfTime(_)) => Reason::OutOfTime,
            Self::Store(_) | Self::BucketServesAnother(_) => Reason::ArchiveFailed,
            Self::SourceQueue { .. } => Reason::LooksLikeSource,
            Self::Queue(error) => match error.fault() {
                Fault::Missing => Reason::QueueMissing,
                Fault::Forbidden => Reason::QueueForbidden,
                Fault::OverLimit => Reason::InFlightCap,
                Fault::Conflict | Fault::Other => Reason::QueueFailed,
            },
        }
    }
}
