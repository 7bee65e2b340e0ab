//! S3's operations on objects, with its conditional writes.

use std::time::Duration;

use bytes::Bytes;
use dlo_runtime::aws::AwsError;
use dlo_store::{ETag, Object};
use sha2::{Digest, Sha256};

use crate::{Bucket, StoredObject, World, refusal};

#[derive(Clone, Copy)]
pub enum Condition<'a> {
    None,
    Absent,
    Matches(&'a str),
}

impl World {
    pub fn create_bucket(&mut self, name: &str) {
        self.buckets.entry(name.to_owned()).or_default();
    }

    pub fn bucket(&mut self, name: &str) -> Result<&mut Bucket, AwsError> {
        self.buckets.get_mut(name).ok_or_else(|| refusal("NoSuchBucket"))
    }

    /// The age is a difference of whole seconds, since that is all that S3's headers give.
    pub fn get(&mut self, bucket: &str, key: &str) -> Result<Option<Object>, AwsError> {
        let now = self.now();
        Ok(self.bucket(bucket)?.get(key).map(|stored| Object {
            bytes: stored.bytes.clone(),
            etag: stored.etag.clone(),
            age: Some(Duration::from_secs(now.as_second().abs_diff(stored.written_at.as_second()))),
        }))
    }

    pub fn put(
        &mut self,
        bucket: &str,
        key: &str,
        bytes: Bytes,
        condition: Condition<'_>,
    ) -> Result<ETag, AwsError> {
        if !matches!(condition, Condition::None) && self.strikes(|it| it.race) {
            return Err(refusal("ConditionalRequestConflict"));
        }
        let written_at = self.now();
        let bucket = self.bucket(bucket)?;
        match (condition, bucket.get(key)) {
            (Condition::Matches(_), None) => return Err(refusal("NoSuchKey")),
            (Condition::Matches(etag), Some(it)) if it.etag.0 != etag => {
                return Err(refusal("PreconditionFailed"));
            }
            (Condition::Absent, Some(_)) => return Err(refusal("PreconditionFailed")),
            _ => {}
        }
        // As in S3, the same bytes have the same ETag.
        let digest = Sha256::digest(&bytes)[..16]
            .iter()
            .fold(0_u128, |digest, &byte| digest << 8 | u128::from(byte));
        let etag = ETag(format!("\"{digest:032x}\""));
        bucket.put(key, StoredObject { bytes, etag: etag.clone(), written_at });
        Ok(etag)
    }

    /// With `folders`, keys are cut after the first `/` past the prefix.
    pub fn list(
        &mut self,
        bucket: &str,
        prefix: &str,
        folders: bool,
    ) -> Result<Vec<String>, AwsError> {
        let keys = self.bucket(bucket)?.current_under(prefix).map(|(key, _)| &key[prefix.len()..]);
        let cut = |rest: &str| {
            format!(
                "{prefix}{}",
                rest.split_inclusive('/').next().filter(|_| folders).unwrap_or(rest)
            )
        };
        let mut names: Vec<_> = keys.map(cut).collect();
        names.dedup();
        Ok(names)
    }
}
