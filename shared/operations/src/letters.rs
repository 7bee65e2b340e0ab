//! Listing archived letters, each with its status.

use std::{borrow::Cow, collections::VecDeque};

use dlo_model::{
    QueueArn, QueueName, QueueRef, Record,
    ledger::{CauseSource, IndexEntry, Status},
};
use dlo_redrive::{Filter, Search, Selection};
use dlo_store::{Loss, StoreError};
use serde::Serialize;

use crate::{
    OperationError, Viewer,
    lookup::place_of,
    sent_edits::{SentEdit, SentEdits},
};

/// Its JSON is a line of `dlo letters`.
#[derive(Serialize)]
pub struct ListedLetter {
    #[serde(flatten)]
    pub record: Record<'static>,
    pub status: Status,
    /// Why it is in its incident.
    pub cause: CauseSource,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent_edited: Option<SentEdit>,
    /// If so, the record has its id and when it was sent, and nothing else of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_erased: bool,
}

impl ListedLetter {
    fn erased(entry: IndexEntry, queue: &QueueArn) -> Self {
        let record = Record {
            v: Record::VERSION,
            message_id: entry.message_id.into(),
            queue_arn: queue.to_string().into(),
            source_queue_arn: None,
            sent_at: entry.sent_at,
            archived_at: entry.segment.begun_at().unwrap_or(entry.sent_at),
            fingerprint: Cow::default(),
            incident_id: entry.incident_id,
            kind: None,
            error: None,
            system_attributes: Cow::default(),
            message_attributes: Cow::default(),
            body: Cow::default(),
        };
        Self {
            record,
            status: entry.status,
            cause: entry.cause,
            sent_edited: None,
            is_erased: true,
        }
    }
}

/// The letters that match a filter, a queue at a time.
pub struct Letters<'v> {
    viewer: &'v Viewer,
    selection: Selection,
    /// What is being searched, for an error to name.
    place: String,
    queues: VecDeque<QueueName>,
    search: Option<(QueueArn, Search)>,
    losses: Vec<Loss>,
    edits: SentEdits,
}

impl Viewer {
    pub async fn letters(
        &self,
        only: Option<&QueueRef>,
        filter: Filter,
    ) -> Result<Letters<'_>, OperationError> {
        let ledgers = self.ledgers_for(&filter, only).await?;
        let counts: Vec<_> = ledgers.iter().map(|ledger| &ledger.counts).collect();
        let selection = Selection::new(filter, &counts)?;

        let mut queues = self.archived_queues(only).await?;
        let home = |id| counts.iter().find(|counts| counts.incidents.contains_key(id));
        let homes: Option<Vec<_>> = selection.incidents().iter().map(home).collect();
        if let Some(homes) = homes.filter(|homes| !homes.is_empty()) {
            queues.retain(|name| homes.iter().any(|counts| counts.queue_arn.name() == name));
        }
        let place = place_of(only);
        let queues = queues.into();
        Ok(Letters {
            viewer: self,
            selection,
            place,
            queues,
            search: None,
            losses: Vec::new(),
            edits: SentEdits::default(),
        })
    }
}

impl Letters<'_> {
    /// After the last letter it fails if an id that the filter names was never met.
    pub async fn next(&mut self) -> Result<Option<ListedLetter>, OperationError> {
        loop {
            if let Some((queue, search)) = &mut self.search {
                if let Some(letter) = search.next(&mut self.selection).await? {
                    return Ok(Some(ListedLetter {
                        sent_edited: self
                            .edits
                            .take(&self.viewer.store, queue.name(), &letter)
                            .await?,
                        record: letter.record,
                        status: letter.entry.status,
                        cause: letter.entry.cause,
                        is_erased: false,
                    }));
                }
                if let Some((_, entry)) = search.erased.pop_first() {
                    return Ok(Some(ListedLetter::erased(entry, queue)));
                }
                self.losses.extend_from_slice(search.losses());
                self.search = None;
            }
            let Some(queue) = self.queues.pop_front() else {
                self.selection.require_ids_met(&self.place)?;
                return Ok(None);
            };
            if let Some(index) = self.viewer.index(&queue).await? {
                let (store, now) = (&self.viewer.store, self.viewer.deadline.now());
                let queue = index.snapshot.counts.queue_arn.clone();
                let search = Search::everywhere(store, index, &mut self.selection, now).await?;
                self.search = Some((queue, search));
            }
        }
    }

    /// The segments that could not be read whole, so far.
    pub fn losses(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter().chain(self.search.iter().flat_map(|(_, search)| search.losses()))
    }

    /// The stored edits that could not be read, so far.
    pub fn damaged_edits(&self) -> &[StoreError] {
        &self.edits.damaged
    }
}
