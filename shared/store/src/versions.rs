//! The calls on objects' versions. Only an erasure makes them, so no function links them in.

use async_trait::async_trait;
use aws_sdk_s3::types::ObjectIdentifier;
use bytes::Bytes;
use dlo_runtime::aws::{AwsError, Fault};

use crate::s3::{S3, read_body};

/// In a bucket without versioning, each object has one, whose id is `null`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    pub key: String,
    pub id: String,
    /// False for every version of an object that has been deleted.
    pub is_current: bool,
}

/// A version that S3 would not delete, as under Object Lock.
#[derive(Debug, Clone)]
pub struct Undeleted {
    pub key: String,
    pub error: AwsError,
}

#[async_trait]
pub trait Versions: Send + Sync {
    /// Every version under `prefix`, by key and then newest first. Delete markers are left out:
    /// they hold nothing, and removing one could bring a locked version back.
    async fn list_versions(&self, prefix: &str) -> Result<Vec<Version>, AwsError>;

    async fn get_version(&self, version: &Version) -> Result<Option<Bytes>, AwsError>;

    async fn delete_versions(&self, versions: &[Version]) -> Result<Vec<Undeleted>, AwsError>;
}

#[async_trait]
impl Versions for S3 {
    async fn list_versions(&self, prefix: &str) -> Result<Vec<Version>, AwsError> {
        let first = self.client.list_object_versions().bucket(&self.bucket).prefix(prefix);
        let (mut request, mut versions) = (first.clone(), Vec::new());
        // The SDK has no paginator for this call.
        loop {
            let page = request.send().await.map_err(AwsError::of("s3:ListBucketVersions"))?;
            versions.extend(page.versions.into_iter().flatten().filter_map(|version| {
                Some(Version {
                    key: version.key?,
                    id: version.version_id.unwrap_or_else(|| "null".to_owned()),
                    is_current: version.is_latest == Some(true),
                })
            }));
            if page.is_truncated != Some(true) {
                return Ok(versions);
            }
            request = (first.clone().set_key_marker(page.next_key_marker))
                .set_version_id_marker(page.next_version_id_marker);
        }
    }

    async fn get_version(
        &self,
        Version { key, id, .. }: &Version,
    ) -> Result<Option<Bytes>, AwsError> {
        const ACTION: &str = "s3:GetObjectVersion";
        let request = self.client.get_object().bucket(&self.bucket).key(key).version_id(id);
        match request.send().await.map_err(AwsError::of(ACTION)) {
            Err(error) if error.fault() == Fault::Missing => Ok(None),
            reply => read_body(ACTION, reply?.body).await.map(Some),
        }
    }

    async fn delete_versions(&self, versions: &[Version]) -> Result<Vec<Undeleted>, AwsError> {
        let identify = |it: &Version| ObjectIdentifier::builder().key(&it.key).version_id(&it.id);
        let refused = self.delete_objects("s3:DeleteObjectVersion", versions, identify).await?;
        let undeleted = refused.into_iter().filter(|(_, error)| error.fault() != Fault::Missing);
        Ok(undeleted.map(|(key, error)| Undeleted { key, error }).collect())
    }
}
