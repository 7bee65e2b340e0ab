//! [`Objects`] that are written to memory, so that a sweep or a rebuild can run and change nothing.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use async_trait::async_trait;
use bytes::Bytes;
use dlo_model::ledger::keys;
use dlo_runtime::aws::AwsError;

use crate::{ETag, Object, Objects};

/// Compressed. Later segments are dropped, and read as lost.
const SEGMENTS_MAX_BYTES: usize = 256 << 20;

pub struct Scratch {
    /// Read, and never written. If there is one, listings are of it alone.
    bucket: Option<Arc<dyn Objects>>,
    written: Mutex<BTreeMap<String, Bytes>>,
    segment_bytes: AtomicUsize,
}

impl Scratch {
    pub fn over(bucket: Option<Arc<dyn Objects>>) -> Self {
        Self { bucket, written: Mutex::default(), segment_bytes: AtomicUsize::new(0) }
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
        let is_segment = key.starts_with(keys::LETTERS);
        if !is_segment || self.segment_bytes.fetch_add(bytes.len(), Relaxed) < SEGMENTS_MAX_BYTES {
            self.written().insert(key.to_owned(), bytes);
        }
        Ok(ETag(String::new()))
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        match &self.bucket {
            Some(bucket) => bucket.list(prefix).await,
            None => {
                Ok(self.written().keys().filter(|key| key.starts_with(prefix)).cloned().collect())
            }
        }
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        if let Some(bucket) = &self.bucket {
            return bucket.folders(prefix).await;
        }
        let folder_of = |key: &String| {
            let (name, _) = key.strip_prefix(prefix)?.split_once('/')?;
            Some(format!("{prefix}{name}/"))
        };
        let mut folders: Vec<_> = self.written().keys().filter_map(folder_of).collect();
        folders.dedup();
        Ok(folders)
    }

    async fn delete(&self, keys: &[String]) -> Result<(), AwsError> {
        self.written().retain(|key, _| !keys.contains(key));
        Ok(())
    }
}
