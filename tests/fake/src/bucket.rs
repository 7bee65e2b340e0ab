//! One bucket.

use std::collections::BTreeMap;

use bytes::Bytes;
use dlo_store::ETag;
use jiff::Timestamp;

pub type Bucket = BTreeMap<String, StoredObject>;

#[derive(Clone)]
pub struct StoredObject {
    pub bytes: Bytes,
    pub etag: ETag,
    pub written_at: Timestamp,
}
