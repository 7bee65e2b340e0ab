//! The few calls that the store makes of S3.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use dlo_runtime::aws::AwsError;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ETag(pub String);

#[derive(Clone)]
pub struct Object {
    pub bytes: Bytes,
    pub etag: ETag,
    /// How long ago it was written, by S3's own clock.
    pub age: Option<Duration>,
}

#[async_trait]
pub trait Objects: Send + Sync {
    async fn get(&self, key: &str) -> Result<Option<Object>, AwsError>;

    /// Always conditional: it replaces `expected`, or creates the key when that is `None`.
    async fn put(&self, key: &str, bytes: Bytes, expected: Option<&ETag>)
    -> Result<ETag, AwsError>;

    /// Every key under `prefix`, in order.
    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError>;

    /// The distinct starts of keys under `prefix`, each up to and with its next `/`, in order.
    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError>;

    async fn delete(&self, keys: &[String]) -> Result<(), AwsError>;
}
