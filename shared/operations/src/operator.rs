//! A person who may change a queue or its ledger.

use dlo_model::{QueueArn, QueueRef};
use dlo_redrive::{Directory, ManagedMove, Observer, QueueLocker, Redriver, Request};
use dlo_runtime::aws::Fault;
use dlo_store::Payloads;
use dlo_sweep::{LogAccess, Policy, Progress, Sweeper};

use crate::{
    OperationError, Viewer,
    lookup::{archived_arn, check_same_queue, no_such_queue},
    upgrade_gate::check_may_write,
};

pub struct Operator {
    pub viewer: Viewer,
    pub(crate) locker: QueueLocker,
    /// To find the functions that use the bucket, and to have one sweep.
    pub(crate) lambda: Option<aws_sdk_lambda::Client>,
}

impl Operator {
    /// `person` is the name that the journal records. `progress` can stop whatever is under way.
    pub fn new(viewer: Viewer, person: String, progress: Progress, observer: Observer) -> Self {
        // With no profile of its own, it leaves the stack's settings in the ledger as they are.
        let policy = Policy { profile: None, ..viewer.policy.clone() };
        let (queues, store) = (viewer.queues.clone(), viewer.store.clone());
        let sweeper = Sweeper { queues, store, policy, progress, logs: None };
        Self {
            locker: QueueLocker::new(sweeper, person, observer, viewer.deadline),
            viewer,
            lambda: None,
        }
    }

    #[must_use]
    pub fn with_lambda(self, lambda: aws_sdk_lambda::Client) -> Self {
        Self { lambda: Some(lambda), ..self }
    }

    #[must_use]
    pub fn with_logs(mut self, logs: LogAccess) -> Self {
        self.locker.logs = Some(logs);
        self
    }

    /// Lets it redrive to functions, subscribers and targets too.
    #[must_use]
    pub fn with_destinations(mut self, aws: &aws_config::SdkConfig) -> Self {
        self.locker.directory.connect(aws);
        self
    }

    #[must_use]
    pub fn with_payloads(mut self, payloads: Payloads) -> Self {
        self.locker.payloads = Some(payloads);
        self
    }

    pub fn directory(&self) -> &Directory {
        &self.locker.directory
    }

    /// The ARN of a queue that may be changed. It may have been deleted, if it has an archive.
    pub async fn queue(&self, given: &QueueRef) -> Result<QueueArn, OperationError> {
        let Viewer { queues, store, policy, .. } = &self.viewer;
        let (opened, archived) =
            tokio::join!(queues.open(given), archived_arn(store, given.name()));
        let arn = match opened {
            Ok((_, facts)) => {
                policy.check_sweepable(&facts)?;
                if let Some(archived) = archived? {
                    check_same_queue(&archived, &facts.arn)?;
                }
                facts.arn
            }
            Err(error) if error.fault() == Fault::Missing => {
                let Some(archived) = archived? else {
                    return Err(no_such_queue(queues, given.name()).await);
                };
                self.check_was_here(&archived, given).await?;
                archived
            }
            Err(error) => return Err(error.into()),
        };
        self.check_may_write(&arn).await?;
        Ok(arn)
    }

    pub fn redriver(&self, queue: QueueArn, request: Request) -> Redriver<'_> {
        Redriver { locker: &self.locker, queue, request, job: None }
    }

    pub fn managed_move(&self, queue: QueueArn, to: Option<QueueArn>) -> ManagedMove<'_> {
        ManagedMove { locker: &self.locker, queue, to }
    }

    pub(crate) async fn check_may_write(&self, queue: &QueueArn) -> Result<(), OperationError> {
        check_may_write(&self.viewer.store, self.lambda.as_ref(), queue.name()).await
    }

    /// A queue is also missing when it is looked for in the wrong account or Region.
    async fn check_was_here(
        &self,
        archived: &QueueArn,
        given: &QueueRef,
    ) -> Result<(), OperationError> {
        if let QueueRef::Arn(given) = given {
            check_same_queue(archived, given)?;
        }
        if self.viewer.queues.is_deleted(archived).await {
            return Ok(());
        }
        Err(no_such_queue(&self.viewer.queues, given.name()).await)
    }
}
