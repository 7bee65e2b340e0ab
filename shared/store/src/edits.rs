//! The edited letters of a job, as lines like those of a segment.

use dlo_model::{
    QueueName, Record,
    ledger::{JobId, keys},
};

use crate::{
    Store, StoreError,
    codec::{GzipLines, decode_line, unzip},
};

impl Store {
    pub async fn put_edits(
        &self,
        queue: &QueueName,
        job: JobId,
        edits: &[&Record<'_>],
    ) -> Result<(), StoreError> {
        self.create(&keys::edits(queue, job), GzipLines::of(edits)).await
    }

    /// The keys of every job's edits.
    pub async fn edits_keys(&self, queue: &QueueName) -> Result<Vec<String>, StoreError> {
        let mut listed = self.objects.list(&keys::jobs(queue)).await?;
        listed.retain(|key| keys::is_edits(key));
        Ok(listed)
    }

    /// Nothing, if the job sent its letters as they were.
    pub async fn edits(
        &self,
        queue: &QueueName,
        job: JobId,
    ) -> Result<Option<Vec<Record<'static>>>, StoreError> {
        let key = keys::edits(queue, job);
        let Some(object) = self.objects.get(&key).await? else { return Ok(None) };
        let plain = unzip(&key, &object.bytes)?;
        let lines = plain.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        let decode =
            |line| decode_line(&key, line, Record::VERSION, |record: &Record<'_>| record.v);
        lines.map(decode).collect::<Result<_, _>>().map(Some)
    }
}
