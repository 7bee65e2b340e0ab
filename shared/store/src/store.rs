//! The bucket, and the one way that anything is written to it.

use std::sync::Arc;

use aws_config::SdkConfig;
use bytes::Bytes;
use dlo_model::{QueueName, ledger::keys};
use dlo_runtime::{Bucket, aws::Fault};

use crate::{ETag, Object, Objects, StoreError, s3::S3, scratch::Scratch};

/// How often a write is repeated when S3 reports a race that nobody won.
const RACE_ATTEMPTS: usize = 4;

#[derive(Clone)]
pub struct Store {
    pub(crate) objects: Arc<dyn Objects>,
    bucket: String,
}

/// The outcome of a conditional write.
pub(crate) enum Swap {
    Done(ETag),
    /// With what is there instead.
    Lost(Option<Object>),
}

impl Store {
    pub fn connect(aws: &SdkConfig, bucket: &Bucket) -> Self {
        Self::over(Arc::new(S3::new(aws, &bucket.0)), bucket)
    }

    pub fn over(objects: Arc<dyn Objects>, bucket: &Bucket) -> Self {
        Self { objects, bucket: bucket.0.clone() }
    }

    /// A store with no bucket. It ends with the process, so it is safe only where no letter is deleted.
    pub fn in_memory() -> Self {
        Self { objects: Arc::new(Scratch::over(None)), bucket: String::new() }
    }

    /// This store, with every write kept in memory.
    #[must_use]
    pub fn scratch_copy(&self) -> Self {
        Self { objects: Arc::new(Scratch::over(Some(self.objects.clone()))), ..self.clone() }
    }

    pub fn bucket(&self) -> &str {
        &self.bucket
    }

    /// Every queue that has a ledger.
    pub async fn queues(&self) -> Result<Vec<QueueName>, StoreError> {
        self.queues_under(keys::LEDGERS).await
    }

    /// Every queue that has letters in the archive.
    pub async fn archived_queues(&self) -> Result<Vec<QueueName>, StoreError> {
        self.queues_under(keys::LETTERS).await
    }

    async fn queues_under(&self, prefix: &str) -> Result<Vec<QueueName>, StoreError> {
        let folders = self.objects.folders(prefix).await?;
        Ok(folders.iter().filter_map(|folder| keys::queue_of(prefix, folder)).collect())
    }

    /// Writes a key that must not exist yet.
    pub(crate) async fn create(&self, key: &str, bytes: Bytes) -> Result<(), StoreError> {
        match self.swap(key, bytes, None).await? {
            Swap::Done(_) => Ok(()),
            Swap::Lost(_) => Err(StoreError::Overtaken { key: key.to_owned() }),
        }
    }

    /// Writes `key` if it is still at `expected`, or absent when that is `None`.
    ///
    /// The SDK's retry of a put whose reply was lost conflicts with that very put. So everything we
    /// write is unique to its writer, and finding our own bytes there counts as success.
    pub(crate) async fn swap(
        &self,
        key: &str,
        bytes: Bytes,
        expected: Option<&ETag>,
    ) -> Result<Swap, StoreError> {
        for _ in 0..RACE_ATTEMPTS {
            match self.objects.put(key, bytes.clone(), expected).await {
                Ok(etag) => return Ok(Swap::Done(etag)),
                Err(error) if matches!(error.fault(), Fault::Conflict | Fault::Missing) => {}
                Err(error) => return Err(error.into()),
            }
            match self.objects.get(key).await? {
                Some(current) if current.bytes == bytes => return Ok(Swap::Done(current.etag)),
                current if current.as_ref().map(|it| &it.etag) == expected => {}
                current => return Ok(Swap::Lost(current)),
            }
        }
        Ok(Swap::Lost(None))
    }
}
