//! S3's two listings, in pages of a thousand.

use std::{borrow::Cow, collections::HashMap, fmt::Write};

use dlo_runtime::aws::AwsError;
use percent_encoding::percent_decode_str;

use super::reply::{Reply, reply};
use crate::{Bucket, ListedVersion, World};

const PAGE_KEYS: usize = 1_000;

pub struct Query<'q>(HashMap<&'q str, Cow<'q, str>>);

impl<'q> Query<'q> {
    pub fn parse(query: &'q str) -> Self {
        let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let decode = |(name, value)| (name, percent_decode_str(value).decode_utf8_lossy());
        Self(pairs.map(decode).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(AsRef::as_ref)
    }
}

pub fn objects(world: &mut World, bucket: &str, query: &Query<'_>) -> Result<Reply, AwsError> {
    let get = |name| query.get(name).unwrap_or_default();
    let mut names = world.list(bucket, get("prefix"), get("delimiter") == "/")?;
    names.retain(|name| name.as_str() > get("continuation-token"));

    let mut xml =
        format!("<ListBucketResult><IsTruncated>{}</IsTruncated>", names.len() > PAGE_KEYS);
    if names.len() > PAGE_KEYS {
        let _ =
            write!(xml, "<NextContinuationToken>{}</NextContinuationToken>", names[PAGE_KEYS - 1]);
    }
    for name in names.iter().take(PAGE_KEYS) {
        let (outer, inner) =
            if name.ends_with('/') { ("CommonPrefixes", "Prefix") } else { ("Contents", "Key") };
        let _ = write!(xml, "<{outer}><{inner}>{name}</{inner}></{outer}>");
    }
    Ok(reply(200, xml + "</ListBucketResult>"))
}

pub fn versions(bucket: &Bucket, query: &Query<'_>) -> Reply {
    let all: Vec<_> = bucket.versions_under(query.get("prefix").unwrap_or_default()).collect();
    let marker = query.get("key-marker").zip(query.get("version-id-marker"));
    let last_given = all.iter().position(|it| Some((it.key, it.version.id.as_str())) == marker);
    let rest = &all[last_given.map_or(0, |last| last + 1)..];

    let mut xml =
        format!("<ListVersionsResult><IsTruncated>{}</IsTruncated>", rest.len() > PAGE_KEYS);
    if rest.len() > PAGE_KEYS {
        let ListedVersion { key, version, .. } = rest[PAGE_KEYS - 1];
        let _ = write!(xml, "<NextKeyMarker>{key}</NextKeyMarker>");
        let _ = write!(xml, "<NextVersionIdMarker>{}</NextVersionIdMarker>", version.id);
    }
    for ListedVersion { key, version, is_latest } in rest.iter().take(PAGE_KEYS) {
        let tag = if version.object.is_some() { "Version" } else { "DeleteMarker" };
        let _ = write!(
            xml,
            "<{tag}><Key>{key}</Key><VersionId>{}</VersionId><IsLatest>{is_latest}</IsLatest></{tag}>",
            version.id
        );
    }
    reply(200, xml + "</ListVersionsResult>")
}
