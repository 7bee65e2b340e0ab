//! What an erasure did, and what a second search then found.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::{QueueName, ledger::JobId};
use dlo_store::Undeleted;
use jiff::Timestamp;

use super::{Failure, QueuePlan};

pub struct Receipt {
    pub bucket: String,
    pub by: String,
    pub at: Timestamp,
    /// For each queue in which there was anything to do, as far as it got.
    pub removed: BTreeMap<QueueName, Removed>,
    /// Those queues were searched again afterwards, and the others once.
    pub searched: Vec<QueuePlan>,
    pub failures: Vec<Failure>,
}

#[derive(Default)]
pub struct Removed {
    /// Those that this run recorded as erased. A letter that came back counts once.
    pub letters: u64,
    pub from_queue: u64,
    pub segments_rewritten: u64,
    pub edits_rewritten: u64,
    pub versions_deleted: u64,

    pub undeleted: Vec<Undeleted>,
    /// By destination, how many of the letters had been redriven and have not come back.
    pub redriven_copies: BTreeMap<String, u64>,
    /// The addresses of the tickets of the letters' incidents.
    pub tickets: BTreeSet<String>,
    /// Jobs whose filter may have the text, and which need it until they end.
    pub unfinished_jobs: Vec<JobId>,
}

impl Receipt {
    /// Whether nothing that matches can be left in any queue or in the bucket.
    pub fn is_whole(&self) -> bool {
        self.failures.is_empty()
            && self.searched.iter().all(|search| !search.has_work() && !search.has_gaps())
            && self.removed.values().all(Removed::is_all_gone)
    }
}

impl Removed {
    pub fn is_all_gone(&self) -> bool {
        self.undeleted.is_empty() && self.unfinished_jobs.is_empty()
    }
}
