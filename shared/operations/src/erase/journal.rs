//! What a queue's journal says of erasures, and which of its entries can quote a letter.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{
    LetterKey, QueueName,
    ledger::{Action, ActionKind, Approval, JobId},
};
use dlo_store::{Store, StoreError};

#[derive(Default)]
pub struct Journal {
    /// Every letter that has been erased.
    pub erased: BTreeSet<LetterKey>,
    /// The number of the last entry that erased any.
    pub last_erasure: u64,
    /// Nothing is left of the letters that were erased up to this entry.
    pub purged_through: u64,
    /// The jobs that were chosen by `--grep` or `--path`.
    pub filtered_jobs: BTreeMap<JobId, FilteredJob>,
}

pub struct FilteredJob {
    /// That of its approval.
    pub entry: u64,
    pub approval: Box<Approval>,
}

impl Journal {
    pub async fn read(store: &Store, queue: &QueueName) -> Result<Self, StoreError> {
        let mut journal = Self::default();
        store.scan_journal(queue, |number, action| journal.add(number, action)).await?;
        Ok(journal)
    }

    pub fn is_unfinished(&self) -> bool {
        self.purged_through < self.last_erasure
    }

    fn add(&mut self, number: u64, action: Action) {
        match (action.kind, action.job) {
            (ActionKind::Erase(letters), _) => {
                self.erased.extend(letters.iter().map(|letter| LetterKey::of(&letter.message_id)));
                self.last_erasure = number;
            }
            (ActionKind::PurgeThrough(through), _) => {
                self.purged_through = self.purged_through.max(through);
            }
            (ActionKind::Approve(approval), Some(job))
                if approval.choice.texts().next().is_some() =>
            {
                self.filtered_jobs.insert(job, FilteredJob { entry: number, approval });
            }
            _ => {}
        }
    }
}
