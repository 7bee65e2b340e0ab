//! Counting a queue's letters again, from its segments, its index and its journal.

use dlo_model::{Mode, QueueArn};
use dlo_redrive::Purpose;
use dlo_store::Loss;
use dlo_sweep::QueueLock;

use crate::{OperationError, Operator};

pub struct Rebuilt {
    pub letters: u64,
    pub incidents: u64,
    /// How many letters the index had no word of.
    pub assumed_statuses: u64,
    pub losses: Vec<Loss>,
}

impl Operator {
    /// `mode` is for letters that the index has lost. Without it, they are open only if they
    /// are still in the queue.
    pub async fn rebuild(
        &self,
        queue: &QueueArn,
        mode: Option<Mode>,
    ) -> Result<Rebuilt, OperationError> {
        let work = async |lock: &mut QueueLock| {
            // Only a migration can read what an older ledger's totals say of its letters.
            if !lock.counts().is_being_rebuilt() {
                self.locker.finish_index(lock).await?;
            }
            lock.begin_rebuild(mode).await?;
            let losses = lock.reindex(&self.locker.deadline).await?;
            let counts = lock.counts();
            Ok(Rebuilt {
                letters: counts.incidents.values().map(|incident| incident.letters).sum(),
                incidents: counts.incidents.len() as u64,
                assumed_statuses: counts.assumed_statuses,
                losses,
            })
        };
        Ok(self.locker.hold(queue, Purpose::Rebuild, work).await?)
    }
}
