//! What was sent in place of a letter that a person edited.

use std::collections::{BTreeMap, HashMap};

use dlo_model::{
    Attribute, QueueName, Record,
    ledger::{JobId, Status},
};
use dlo_redrive::Changes;
use dlo_store::{ArchivedLetter, Store, StoreError};
use serde::Serialize;

/// The fields of a letter that an edit can change, as they were sent.
#[derive(Serialize)]
pub struct SentEdit {
    pub job: JobId,
    pub source_queue_arn: Option<String>,
    pub system_attributes: BTreeMap<String, String>,
    pub message_attributes: Vec<Attribute>,
    pub body: String,
}

/// Each job's edits are read once, when the first of its letters is met.
#[derive(Default)]
pub struct SentEdits {
    by_job: HashMap<(QueueName, JobId), HashMap<String, Record<'static>>>,
    /// The edits that could not be read. Their originals are still listed.
    pub damaged: Vec<StoreError>,
}

impl SentEdits {
    /// Nothing, if the letter was not sent, or was sent as it was.
    pub async fn take(
        &mut self,
        store: &Store,
        queue: &QueueName,
        ArchivedLetter { entry, record }: &ArchivedLetter,
    ) -> Result<Option<SentEdit>, StoreError> {
        let was_sent = matches!(entry.status, Status::Redriven | Status::Returned);
        let Some(job) = entry.job.filter(|_| was_sent) else { return Ok(None) };
        let key = (queue.clone(), job);
        if !self.by_job.contains_key(&key) {
            let edits = match store.edits(queue, job).await {
                Err(error) if error.is_damage() => {
                    self.damaged.push(error);
                    None
                }
                edits => edits?,
            };
            let by_id = edits.into_iter().flatten().map(|edit| (edit.message_id.to_string(), edit));
            self.by_job.insert(key.clone(), by_id.collect());
        }
        let edit = self.by_job.get_mut(&key).and_then(|edits| edits.remove(&entry.message_id));
        Ok(edit.filter(|edit| Changes::between(record, edit).is_some()).map(|edit| SentEdit {
            job,
            source_queue_arn: edit.source_queue_arn.map(String::from),
            system_attributes: edit.system_attributes.into_owned(),
            message_attributes: edit.message_attributes.into_owned(),
            body: edit.body.into_owned(),
        }))
    }
}
