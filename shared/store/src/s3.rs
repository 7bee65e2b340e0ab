//! [`Objects`] on the AWS SDK.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_sdk_s3::{
    Client,
    config::{
        ConfigBag, Intercept, RuntimeComponents,
        interceptors::BeforeDeserializationInterceptorContextRef,
    },
    error::BoxError,
    primitives::{ByteStream, DateTime, DateTimeFormat},
    types::{Delete, ObjectIdentifier, builders::ObjectIdentifierBuilder},
};
use bytes::Bytes;
use dlo_runtime::aws::{AwsError, Fault, root_cause};

use crate::{ETag, Object, Objects};

const DELETE_MAX_KEYS: usize = 1_000;

pub struct S3 {
    pub(crate) client: Client,
    pub(crate) bucket: String,
}

impl S3 {
    pub fn new(aws: &SdkConfig, bucket: &str) -> Self {
        // A custom endpoint rarely has a DNS name for each bucket.
        let config =
            aws_sdk_s3::config::Builder::from(aws).force_path_style(aws.endpoint_url().is_some());
        Self { client: Client::from_conf(config.build()), bucket: bucket.to_owned() }
    }

    async fn listing(
        &self,
        prefix: &str,
        delimiter: Option<&str>,
    ) -> Result<Vec<String>, AwsError> {
        let list = self.client.list_objects_v2().bucket(&self.bucket).prefix(prefix);
        let mut pages = list.set_delimiter(delimiter.map(str::to_owned)).into_paginator().send();
        let mut names = Vec::new();
        while let Some(page) = pages.try_next().await.map_err(AwsError::of("s3:ListBucket"))? {
            names.extend(page.contents.into_iter().flatten().filter_map(|object| object.key));
            names.extend(page.common_prefixes.into_iter().flatten().filter_map(|it| it.prefix));
        }
        Ok(names)
    }

    /// Returns each key that S3 refused to delete, and why.
    pub(crate) async fn delete_objects<T>(
        &self,
        action: &'static str,
        objects: &[T],
        identify: impl Fn(&T) -> ObjectIdentifierBuilder,
    ) -> Result<Vec<(String, AwsError)>, AwsError> {
        let mut refused = Vec::new();
        for objects in objects.chunks(DELETE_MAX_KEYS) {
            let delete = (objects.iter().map(|it| identify(it).build()).collect::<Result<_, _>>())
                .and_then(|objects| {
                    Delete::builder().set_objects(Some(objects)).quiet(true).build()
                })
                .map_err(|error| AwsError::new(action, "BadRequest", &error.to_string()))?;
            let request = self.client.delete_objects().bucket(&self.bucket).delete(delete);
            for refusal in request.send().await.map_err(AwsError::of(action))?.errors() {
                let [key, code, message] = [refusal.key(), refusal.code(), refusal.message()]
                    .map(Option::unwrap_or_default);
                refused.push((key.to_owned(), AwsError::new(action, code, message)));
            }
        }
        Ok(refused)
    }
}

#[async_trait]
impl Objects for S3 {
    async fn get(&self, key: &str) -> Result<Option<Object>, AwsError> {
        const ACTION: &str = "s3:GetObject";
        let date = ReplyDate::default();
        let request = self.client.get_object().bucket(&self.bucket).key(key);
        let sent = request.customize().interceptor(date.clone()).send().await;
        let reply = match sent.map_err(AwsError::of(ACTION)) {
            Err(error) if error.fault() == Fault::Missing => return Ok(None),
            reply => reply?,
        };
        let age = reply.last_modified.and_then(|written_at| date.since(written_at));
        let bytes = read_body(ACTION, reply.body).await?;
        Ok(Some(Object { bytes, etag: etag(ACTION, reply.e_tag)?, age }))
    }

    async fn put(
        &self,
        key: &str,
        bytes: Bytes,
        expected: Option<&ETag>,
    ) -> Result<ETag, AwsError> {
        const ACTION: &str = "s3:PutObject";
        let is_gzip = key.strip_suffix(".gz").is_some();
        let put = (self.client.put_object().bucket(&self.bucket).key(key).body(bytes.into()))
            .content_type(if is_gzip { "application/gzip" } else { "application/json" });
        let put = match expected {
            Some(ETag(etag)) => put.if_match(etag),
            None => put.if_none_match("*"),
        };
        etag(ACTION, put.send().await.map_err(AwsError::of(ACTION))?.e_tag)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.listing(prefix, None).await
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        let mut names = self.listing(prefix, Some("/")).await?;
        names.retain(|name| name.ends_with('/'));
        Ok(names)
    }

    async fn delete(&self, keys: &[String]) -> Result<(), AwsError> {
        let identify = |key: &String| ObjectIdentifier::builder().key(key);
        let refused = self.delete_objects("s3:DeleteObject", keys, identify).await?;
        refused.into_iter().next().map_or(Ok(()), |(_, error)| Err(error))
    }
}

pub async fn read_body(action: &'static str, body: ByteStream) -> Result<Bytes, AwsError> {
    match body.collect().await {
        Ok(bytes) => Ok(bytes.into_bytes()),
        Err(error) => Err(AwsError::new(action, "NoReply", &root_cause(&error))),
    }
}

/// The `Date` header of a reply, which the SDK does not hand over.
#[derive(Debug, Clone, Default)]
struct ReplyDate(Arc<Mutex<Option<DateTime>>>);

impl ReplyDate {
    fn since(&self, earlier: DateTime) -> Option<Duration> {
        let date = (*self.0.lock().unwrap_or_else(PoisonError::into_inner))?;
        Some(Duration::from_secs(
            date.secs().saturating_sub(earlier.secs()).try_into().unwrap_or(0),
        ))
    }
}

impl Intercept for ReplyDate {
    fn name(&self) -> &'static str {
        "ReplyDate"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let header = context.response().headers().get("date");
        let date = header.and_then(|text| DateTime::from_str(text, DateTimeFormat::HttpDate).ok());
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = date;
        Ok(())
    }
}

fn etag(action: &'static str, header: Option<String>) -> Result<ETag, AwsError> {
    header.map(ETag).ok_or_else(|| AwsError::new(action, "NoETag", "the reply has no ETag"))
}
