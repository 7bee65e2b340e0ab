//! What a sweep says of one queue.

use std::time::Duration;

use dlo_model::{
    Mode, QueueName,
    ledger::{Counts, Holder, Reason, plan::sweep::Skip},
};
use dlo_store::StoreError;
use serde::Serialize;

use crate::LockError;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub queue: QueueName,
    pub mode: Mode,
    pub seen: u64,
    /// Archived and counted for the first time.
    pub new: u64,
    pub deleted: u64,
    /// Letters that an earlier sweep kept, and that have left the queue since.
    pub left: u64,
    /// Archived letters whose cause is still being looked up, and which nobody is told of yet.
    pub awaiting_cause: u64,
    /// Whether every letter in the queue was reached.
    pub complete: bool,
    /// Null when SQS would not say how deep the queue is.
    pub not_reached: Option<u64>,
    /// Why the sweep is not complete.
    pub reason: Option<Reason>,
    /// The reason in words, or else what went wrong without stopping the sweep.
    pub detail: Option<String>,
    pub skipped: Option<Skip>,
    pub ignored_tags: Vec<String>,
    /// How long the run that kept this sweep out has held the queue.
    #[serde(skip)]
    pub locked_for: Option<Duration>,
    #[serde(skip)]
    pub locked_by: Option<Holder>,
}

impl Report {
    pub(crate) fn new(queue: &QueueName, mode: Mode) -> Self {
        Self {
            queue: queue.clone(),
            mode,
            seen: 0,
            new: 0,
            deleted: 0,
            left: 0,
            awaiting_cause: 0,
            complete: false,
            not_reached: None,
            reason: None,
            detail: None,
            skipped: None,
            ignored_tags: Vec::new(),
            locked_for: None,
            locked_by: None,
        }
    }

    pub fn note_awaited(&mut self, counts: Option<&Counts>) {
        self.awaiting_cause = counts.map_or(0, |counts| counts.lookups.awaited);
    }

    /// A skipped queue stands as the last pass left it.
    pub(crate) fn skip(&mut self, skip: Skip, counts: Option<&Counts>) {
        self.skipped = Some(skip);
        self.complete = skip != Skip::DeepQueueResting;
        let depth_then = counts.and_then(|it| it.last_sweep.as_ref()).map_or(0, |last| last.depth);
        let mut unreached = self.not_reached.unwrap_or(0).saturating_sub(depth_then);
        if let Some(shortfall) = counts.and_then(Counts::shortfall) {
            unreached += shortfall.unreached;
            self.fall_short(shortfall.reason);
        }
        self.not_reached = Some(unreached);
    }

    pub(crate) fn fall_short(&mut self, reason: Reason) {
        self.complete = false;
        self.reason = Some(reason);
        self.detail = Some(reason.explain().to_owned());
    }

    pub(crate) fn fail(&mut self, error: &LockError) {
        self.fall_short(error.reason());
        self.detail = Some(format!("{} ({error})", error.reason().explain()));
        if let LockError::Store(StoreError::Busy { held_for, holder, .. }) = error {
            self.locked_by = Some(holder.clone());
            self.locked_for = Some(*held_for);
        }
    }
}
