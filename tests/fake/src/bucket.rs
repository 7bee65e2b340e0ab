//! One bucket, with S3's versions, delete markers and legal holds.

use std::collections::BTreeMap;

use bytes::Bytes;
use dlo_runtime::aws::AwsError;
use dlo_store::ETag;
use jiff::Timestamp;

/// The id of what is written while versioning is off. The next such write replaces it.
const UNVERSIONED: &str = "null";

#[derive(Default)]
pub struct Bucket {
    pub is_versioned: bool,
    /// Oldest first, and never none.
    versions: BTreeMap<String, Vec<StoredVersion>>,
    ids_given: u64,
}

pub struct StoredVersion {
    pub id: String,
    /// Nothing, for a delete marker.
    pub object: Option<StoredObject>,
    pub has_legal_hold: bool,
}

#[derive(Clone)]
pub struct StoredObject {
    pub bytes: Bytes,
    pub etag: ETag,
    pub written_at: Timestamp,
}

/// A line of S3's listing of versions.
pub struct ListedVersion<'b> {
    pub key: &'b str,
    pub version: &'b StoredVersion,
    pub is_latest: bool,
}

impl Bucket {
    pub fn get(&self, key: &str) -> Option<&StoredObject> {
        self.versions.get(key)?.last()?.object.as_ref()
    }

    /// The latest, if `id` is not given.
    pub fn version(&mut self, key: &str, id: Option<&str>) -> Option<&mut StoredVersion> {
        self.versions.get_mut(key)?.iter_mut().rfind(|it| id.is_none_or(|id| it.id == id))
    }

    /// By key, and then newest first.
    pub fn versions_under(&self, prefix: &str) -> impl Iterator<Item = ListedVersion<'_>> {
        let from_prefix = self.versions.range(prefix.to_owned()..);
        from_prefix.take_while(move |(key, _)| key.starts_with(prefix)).flat_map(|(key, all)| {
            let newest_first = all.iter().rev().enumerate();
            newest_first.map(move |(age, version)| ListedVersion {
                key,
                version,
                is_latest: age == 0,
            })
        })
    }

    /// The objects that a plain listing shows.
    pub fn current_under(&self, prefix: &str) -> impl Iterator<Item = (&str, &StoredObject)> {
        let from_prefix = self.versions.range(prefix.to_owned()..);
        let under = from_prefix.take_while(move |(key, _)| key.starts_with(prefix));
        under.filter_map(|(key, all)| Some((key.as_str(), all.last()?.object.as_ref()?)))
    }

    pub fn put(&mut self, key: &str, object: StoredObject) {
        self.add(key, Some(object));
    }

    /// With versioning, this only hides the object behind a delete marker.
    pub fn delete(&mut self, key: &str) {
        if self.is_versioned {
            self.add(key, None);
        } else {
            self.remove(key, UNVERSIONED);
        }
    }

    /// Deleting the latest version, or a delete marker, makes the one before it current.
    pub fn delete_version(&mut self, key: &str, id: &str) -> Result<(), AwsError> {
        if self.version(key, Some(id)).is_some_and(|version| version.has_legal_hold) {
            let message = "Access Denied because object protected by object lock.";
            return Err(AwsError::new("fake", "AccessDenied", message));
        }
        self.remove(key, id);
        Ok(())
    }

    fn add(&mut self, key: &str, object: Option<StoredObject>) {
        self.ids_given += 1;
        let id =
            if self.is_versioned { format!("v{}", self.ids_given) } else { UNVERSIONED.into() };
        self.remove(key, &id);
        let version = StoredVersion { id, object, has_legal_hold: false };
        self.versions.entry(key.to_owned()).or_default().push(version);
    }

    fn remove(&mut self, key: &str, id: &str) {
        let Some(versions) = self.versions.get_mut(key) else { return };
        versions.retain(|version| version.id != id);
        if versions.is_empty() {
            self.versions.remove(key);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(bucket: &mut Bucket, text: &'static str) {
        let etag = ETag(text.to_owned());
        bucket.put("k", StoredObject { bytes: text.into(), etag, written_at: Timestamp::MIN });
    }

    fn ids(bucket: &Bucket) -> Vec<&str> {
        bucket.versions_under("").map(|listed| listed.version.id.as_str()).collect()
    }

    #[test]
    fn without_versioning_nothing_is_kept() {
        let mut bucket = Bucket::default();
        put(&mut bucket, "one");
        put(&mut bucket, "two");
        assert_eq!(ids(&bucket), ["null"]);
        bucket.delete("k");
        assert!(ids(&bucket).is_empty());
    }

    #[test]
    fn a_delete_only_hides_and_removing_its_marker_brings_the_object_back() {
        let mut bucket = Bucket::default();
        put(&mut bucket, "one");
        bucket.is_versioned = true;
        put(&mut bucket, "two");
        bucket.delete("k");
        assert_eq!(ids(&bucket), ["v3", "v2", "null"]);
        assert!(bucket.get("k").is_none() && bucket.current_under("").next().is_none());

        bucket.delete_version("k", "v3").unwrap();
        assert_eq!(bucket.get("k").unwrap().bytes, "two");
        bucket.version("k", Some("null")).unwrap().has_legal_hold = true;
        assert!(bucket.delete_version("k", "null").is_err());
        assert_eq!(ids(&bucket), ["v2", "null"]);
    }
}
