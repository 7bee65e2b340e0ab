//! What a trace searched in one queue and what it could not, so that "not found" can be trusted.

use dlo_model::{
    QueueName, QueueRef,
    ledger::{Counts, Snapshot},
};
use jiff::Timestamp;
use serde::Serialize;

use crate::Viewer;

#[derive(Serialize)]
pub struct Coverage {
    /// The profile and Region, when several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub queue: QueueName,
    /// Its archive was searched all the same.
    pub is_deleted: bool,
    pub segments: u64,
    pub letters: u64,
    /// The archive has nothing from before this.
    pub archived_since: Option<Timestamp>,
    pub last_swept_at: Option<Timestamp>,
    /// Letters whose payload is binary, past a limit or held elsewhere.
    pub unopened: u64,
    /// About so many letters are in the queue, and no sweep has archived them yet.
    pub not_archived: u64,
    /// What could not be read, and why.
    pub problems: Vec<String>,
}

impl Coverage {
    pub(super) fn new(queue: QueueName) -> Self {
        Self {
            place: None,
            queue,
            is_deleted: false,
            segments: 0,
            letters: 0,
            archived_since: None,
            last_swept_at: None,
            unopened: 0,
            not_archived: 0,
            problems: Vec::new(),
        }
    }

    pub fn has_gaps(&self) -> bool {
        self.unopened + self.not_archived > 0 || !self.problems.is_empty()
    }

    /// Asks SQS whether the queue has more than the archive knows of.
    pub(super) async fn note_queue(
        &mut self,
        viewer: &Viewer,
        given: &QueueRef,
        snapshot: Option<&Snapshot>,
    ) {
        let counts = snapshot.map(|snapshot| &snapshot.counts);
        self.last_swept_at = counts.and_then(|it| Some(it.last_sweep.as_ref()?.finished_at));
        self.not_archived = counts.map_or(0, Counts::not_archived);
        let queue = counts.map_or(given.clone(), |it| QueueRef::Arn(it.queue_arn.clone()));
        match (viewer.queues.open(&queue).await, counts) {
            (Ok((_, facts)), _) => {
                let pages = snapshot.iter().flat_map(|snapshot| snapshot.pages.values());
                let archived = pages.map(|page| page.queued as u64).sum();
                let unknown = facts.depth.total().saturating_sub(archived);
                self.not_archived = self.not_archived.max(unknown);
            }
            (Err(_), Some(counts)) if viewer.queues.is_deleted(&counts.queue_arn).await => {
                self.is_deleted = true;
                self.not_archived = 0;
            }
            (Err(error), _) => self.problems.push(format!(
                "SQS did not say whether the queue has letters that are not archived yet ({error})"
            )),
        }
    }
}
