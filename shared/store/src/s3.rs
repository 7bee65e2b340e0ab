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
    primitives::{DateTime, DateTimeFormat},
    types::{Delete, ObjectIdentifier},
};
use bytes::Bytes;
use dlo_runtime::aws::{AwsError, Fault, root_cause};

use crate::{ETag, Object, Objects};

const DELETE_MAX_KEYS: usize = 1_000;

pub struct S3 {
    client: Client,
    bucket: String,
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
        let body = reply.body.collect().await;
        let bytes = body.map_err(|error| AwsError::new(ACTION, "NoReply", &root_cause(&error)))?;
        Ok(Some(Object { bytes: bytes.into_bytes(), etag: etag(ACTION, reply.e_tag)?, age }))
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
        const ACTION: &str = "s3:DeleteObject";
        for keys in keys.chunks(DELETE_MAX_KEYS) {
            let objects = keys.iter().map(|key| ObjectIdentifier::builder().key(key).build());
            let delete = (objects.collect::<Result<_, _>>())
                .and_then(|objects| {
                    Delete::builder().set_objects(Some(objects)).quiet(true).build()
                })
                .map_err(|error| AwsError::new(ACTION, "BadRequest", &error.to_string()))?;
            let request = self.client.delete_objects().bucket(&self.bucket).delete(delete);
            if let Some(refusal) =
                request.send().await.map_err(AwsError::of(ACTION))?.errors().first()
            {
                let [code, message] =
                    [refusal.code(), refusal.message()].map(Option::unwrap_or_default);
                return Err(AwsError::new(ACTION, code, message));
            }
        }
        Ok(())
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
