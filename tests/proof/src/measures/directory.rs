//! A bucket on disk, so that a reader's memory can be measured without the fake's.

use std::{
    fs,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use bytes::Bytes;
use dlo_fake::Bucket;
use dlo_runtime::aws::AwsError;
use dlo_store::{ETag, Object, Objects};

/// It can only be read.
pub struct Directory(pub PathBuf);

impl Directory {
    pub fn write(root: &Path, bucket: &Bucket) {
        for (key, object) in bucket.current_under("") {
            let path = root.join(key);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, &object.bytes).unwrap();
        }
    }

    fn children(&self, prefix: &str, suffix: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(prefix)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut keys: Vec<_> = names.map(|name| format!("{prefix}{name}{suffix}")).collect();
        keys.sort();
        keys
    }
}

#[async_trait]
impl Objects for Directory {
    async fn get(&self, key: &str) -> Result<Option<Object>, AwsError> {
        let bytes = fs::read(self.0.join(key)).ok().map(Bytes::from);
        Ok(bytes.map(|bytes| Object { bytes, etag: ETag(String::new()), age: None }))
    }

    async fn put(&self, _: &str, _: Bytes, _: Option<&ETag>) -> Result<ETag, AwsError> {
        Err(AwsError::new("s3:PutObject", "AccessDenied", "the directory is only read"))
    }

    /// Only for a folder that has no others in it.
    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        Ok(self.children(prefix, ""))
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        Ok(self.children(prefix, "/"))
    }

    async fn delete(&self, _: &[String]) -> Result<(), AwsError> {
        Err(AwsError::new("s3:DeleteObject", "AccessDenied", "the directory is only read"))
    }
}
