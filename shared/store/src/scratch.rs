//! [`Objects`] that are written to memory, so that a sweep or a rebuild can run and change nothing.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use async_trait::async_trait;
use bytes::Bytes;
use dlo_model::ledger::keys;
use dlo_runtime::aws::AwsError;

use crate::{ETag, Object, Objects};

pub struct Scratch {
    /// Read, and never written. Listings are of it alone.
    bucket: Option<Arc<dyn Objects>>,
    written: Mutex<BTreeMap<String, Bytes>>,
}

impl Scratch {
    pub fn over(bucket: Option<Arc<dyn Objects>>) -> Self {
        Self { bucket, written: Mutex::default() }
    }

    fn written(&self) -> MutexGuard<'_, BTreeMap<String, Bytes>> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Objects for Scratch {
    async fn get(&self, key: &str) -> Result<Option<Object>, AwsError> {
        let written = self.written().get(key).cloned();
        match (written, &self.bucket) {
            (Some(bytes), _) => Ok(Some(Object { bytes, etag: ETag(String::new()), age: None })),
            (None, Some(bucket)) => bucket.get(key).await,
            (None, None) => Ok(None),
        }
    }

    async fn put(&self, key: &str, bytes: Bytes, _: Option<&ETag>) -> Result<ETag, AwsError> {
        // Segments would fill the memory, and nothing reads its own back.
        if !key.starts_with(keys::LETTERS) {
            self.written().insert(key.to_owned(), bytes);
        }
        Ok(ETag(String::new()))
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        match &self.bucket {
            Some(bucket) => bucket.list(prefix).await,
            None => Ok(Vec::new()),
        }
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        match &self.bucket {
            Some(bucket) => bucket.folders(prefix).await,
            None => Ok(Vec::new()),
        }
    }

    async fn delete(&self, keys: &[String]) -> Result<(), AwsError> {
        self.written().retain(|key, _| !keys.contains(key));
        Ok(())
    }
}
