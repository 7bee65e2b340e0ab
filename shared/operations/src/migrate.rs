//! Migrating ledgers now, and not at the stack's next run.

use dlo_model::{QueueName, QueueRef};
use dlo_redrive::Purpose;
use dlo_sweep::QueueLock;
use serde::Serialize;

use crate::{OperationError, Operator, lookup::check_same_queue};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Safeguard {
    /// Refuse if an older function may still use the bucket.
    Checked,
    /// A person knows that none does.
    Overridden,
}

#[derive(Debug, Serialize)]
pub struct Migrated {
    pub queue: QueueName,
    /// False if there was nothing to do.
    pub migrated: bool,
    /// How many letters have a status that the older ledger could not vouch for.
    pub assumed_statuses: u64,
}

impl Operator {
    /// One queue's ledger, or every queue's.
    pub async fn migrate(
        &self,
        only: Option<&QueueRef>,
        safeguard: Safeguard,
    ) -> Result<Vec<Migrated>, OperationError> {
        let store = &self.viewer.store;
        let queues = match only {
            Some(queue) => vec![queue.name().clone()],
            None => store.queues().await?,
        };
        let mut results = Vec::new();
        for queue in queues {
            let Some(counts) = store.counts(&queue).await?.stored.into_body() else { continue };
            if let Some(QueueRef::Arn(given)) = only {
                check_same_queue(&counts.queue_arn, given)?;
            }
            let mut result = Migrated {
                queue,
                migrated: counts.reindex.is_some(),
                assumed_statuses: counts.assumed_statuses,
            };
            if result.migrated {
                if safeguard == Safeguard::Checked {
                    self.check_may_write(&counts.queue_arn).await?;
                }
                // Holding a ledger migrates it.
                let work = async |lock: &mut QueueLock| Ok(lock.counts().assumed_statuses);
                result.assumed_statuses =
                    self.locker.hold(&counts.queue_arn, Purpose::Ledger, work).await?;
            }
            results.push(result);
        }
        match only {
            Some(queue) if results.is_empty() => self.viewer.unswept(queue).await.map(drop)?,
            None if results.is_empty() => self.viewer.check_bucket_is_used().await?,
            _ => {}
        }
        Ok(results)
    }
}
