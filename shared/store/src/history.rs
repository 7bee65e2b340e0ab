//! Every version of the bucket's objects, and the one place where a segment is changed.

use std::sync::Arc;

use aws_config::SdkConfig;
use bytes::Bytes;
use dlo_model::LetterKey;
use futures::Stream;

use crate::{
    Inspect, Scanned, Store, StoreError, Undeleted, Version, Versions, rewrite::without_letters,
    s3::S3, scan::scan_downloads, store::Swap,
};

/// Only another erasure writes to a segment that exists.
const REWRITE_ATTEMPTS: usize = 5;

#[derive(Clone)]
pub struct History {
    store: Store,
    versions: Arc<dyn Versions>,
}

impl History {
    pub fn connect(aws: &SdkConfig, store: Store) -> Self {
        let versions = Arc::new(S3::new(aws, store.bucket()));
        Self::over(versions, store)
    }

    pub fn over(versions: Arc<dyn Versions>, store: Store) -> Self {
        Self { store, versions }
    }

    /// As [`Versions::list_versions`].
    pub async fn list(&self, prefix: &str) -> Result<Vec<Version>, StoreError> {
        Ok(self.versions.list_versions(prefix).await?)
    }

    /// Nothing, if it has been deleted since it was listed.
    pub async fn read(&self, version: &Version) -> Result<Option<Bytes>, StoreError> {
        Ok(self.versions.get_version(version).await?)
    }

    /// As [`Store::scan`].
    pub fn scan<T: Send + 'static>(
        &self,
        versions: &[Version],
        inspect: impl Inspect<T>,
    ) -> impl Stream<Item = Result<Scanned<T>, StoreError>> {
        let downloads = versions.iter().map(move |version| async move {
            Ok((version.key.clone(), self.versions.get_version(version).await?))
        });
        scan_downloads(downloads, inspect)
    }

    pub async fn delete(&self, versions: &[Version]) -> Result<Vec<Undeleted>, StoreError> {
        Ok(self.versions.delete_versions(versions).await?)
    }

    /// Every version of this one key but the current.
    pub async fn older_versions(&self, key: &str) -> Result<Vec<Version>, StoreError> {
        let mut older = self.list(key).await?;
        older.retain(|version| version.key == key && !version.is_current);
        Ok(older)
    }

    /// Writes a segment, or a job's edits, again without the letters that are erased. The others
    /// come from `source` if one is given, and else from the current version.
    pub async fn rewrite(
        &self,
        key: &str,
        source: Option<&Version>,
        is_erased: impl Fn(LetterKey) -> bool,
    ) -> Result<(), StoreError> {
        for _ in 0..REWRITE_ATTEMPTS {
            let current = self.store.objects.get(key).await?;
            let from_source = match source {
                Some(version) => self.read(version).await?,
                None => None,
            };
            let from_current = current.as_ref().map(|object| object.bytes.clone());
            let Some(bytes) = from_source.or(from_current) else { return Ok(()) };
            let rewritten = without_letters(key, bytes, &is_erased)?;
            let expected = current.as_ref().map(|object| &object.etag);
            if let Swap::Done(_) = self.store.swap(key, rewritten, expected).await? {
                return Ok(());
            }
        }
        Err(StoreError::Overtaken { key: key.to_owned() })
    }
}
