//! How the letters of an edited file differ from their originals.

use std::collections::{BTreeSet, HashMap};

use dlo_model::{LetterKey, QueueName, ledger::SegmentName};
use dlo_store::{Store, StoreError};

use crate::{Changes, Request};

const LISTED_MAX_LETTERS: usize = 20;

#[derive(Default)]
pub struct EditReview {
    pub changed: u64,
    pub unchanged: u64,
    /// Changed letters that had valid JSON where they now have none.
    pub broken_json: u64,
    /// Letters whose original the archive has lost.
    pub not_compared: u64,
    /// The first few that changed, by message id. Those with broken JSON go before any other.
    pub listed: Vec<(String, Changes)>,
}

impl EditReview {
    /// `chosen` has the segment of each letter that would be sent.
    pub(crate) async fn of(
        request: &Request,
        chosen: &HashMap<LetterKey, &SegmentName>,
        store: &Store,
        queue: &QueueName,
    ) -> Result<Self, StoreError> {
        let mut edits = request.edits();
        edits.retain(|key, _| chosen.contains_key(key));
        let segments: BTreeSet<_> = chosen.values().copied().cloned().collect();
        let (mut originals, mut review) = (store.read_segments(queue, segments), Self::default());
        while !edits.is_empty()
            && let Some((_, original)) = originals.next().await?
        {
            if let Some(edit) = edits.remove(&LetterKey::of(&original.message_id)) {
                review.add(&original.message_id, Changes::between(&original, edit));
            }
        }
        review.not_compared = edits.len() as u64;
        Ok(review)
    }

    fn add(&mut self, message_id: &str, changes: Option<Changes>) {
        let Some(changes) = changes else {
            self.unchanged += 1;
            return;
        };
        self.changed += 1;
        self.broken_json += u64::from(changes.broken_json.is_some());
        self.listed.push((message_id.to_owned(), changes));
        self.listed.sort_by_key(|(_, changes)| changes.broken_json.is_none());
        self.listed.truncate(LISTED_MAX_LETTERS);
    }
}
