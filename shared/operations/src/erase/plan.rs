//! What a search for letters to erase has found. The same search ends an erasure.

use std::collections::BTreeSet;

use dlo_model::{
    LetterKey, QueueArn, QueueName,
    ledger::{IndexEntry, Reason, Status},
};
use jiff::Timestamp;

use super::criteria::Criteria;
use crate::OperationError;

pub struct Plan {
    pub queues: Vec<QueuePlan>,
    pub failures: Vec<Failure>,
    pub(super) criteria: Criteria,
}

/// A queue that could not be searched, or in which the erasure did not finish.
pub struct Failure {
    pub queue: QueueName,
    pub error: OperationError,
}

pub struct QueuePlan {
    pub queue: QueueArn,
    pub is_deleted: bool,
    pub made_at: Timestamp,
    /// How many letters the current segments have.
    pub searched: u64,
    /// Every attempt of every letter that matches and is not erased yet.
    pub attempts: Vec<IndexEntry>,
    /// An earlier erasure has not finished, or its letters have turned up in the bucket again.
    pub has_remains: bool,
    /// Erased letters that are in the queue.
    pub erased_in_queue: u64,
    /// The keys of the other objects that have the text.
    pub mentions: BTreeSet<String>,

    pub near_misses: u64,
    pub unopened: u64,
    /// How many letters SQS did not hand over, and why.
    pub unreached: Option<(u64, Reason)>,
    /// The segments that could not be read whole, and why.
    pub damage: Vec<String>,
    /// If some letters were not reached, those that were.
    pub(super) reached: BTreeSet<LetterKey>,
}

impl Plan {
    pub fn has_work(&self) -> bool {
        self.queues.iter().any(QueuePlan::has_work)
    }
}

impl QueuePlan {
    /// A letter that came back counts once.
    pub fn letters(&self) -> u64 {
        self.attempts.iter().filter(|entry| entry.status != Status::Returned).count() as u64
    }

    pub fn has_work(&self) -> bool {
        !self.attempts.is_empty()
            || self.has_remains
            || self.erased_in_queue > 0
            || !self.mentions.is_empty()
    }

    /// Whether there may be a match among what could not be searched.
    pub fn has_gaps(&self) -> bool {
        self.unopened > 0 || self.unreached.is_some() || !self.damage.is_empty()
    }
}
