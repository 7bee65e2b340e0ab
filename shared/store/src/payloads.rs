//! Whether the objects that letters point to are still in S3.
//!
//! Whoever sent a letter chose its bucket, so this asks `HeadObject` and nothing else.

use std::time::Duration;

use aws_config::{SdkConfig, retry::RetryConfig};
use aws_sdk_s3::Client;
use futures::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

const CALLS_AT_ONCE: usize = 20;
/// For all the calls together, since a person is waiting for a plan.
const LONGEST_CHECK: Duration = Duration::from_secs(5);
const KEY_MAX_BYTES: usize = 1_024;
/// The SDK takes names that end so for access points, Outposts and directory buckets, which have
/// hosts and sessions of their own.
const SPECIAL_SUFFIXES: [&str; 6] =
    ["-s3alias", "--ol-s3", "--op-s3", "--x-s3", "--xa-s3", ".mrap"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    There,
    Gone,
    /// With the reason.
    Unknown(&'static str),
}

#[derive(Clone)]
pub struct Payloads(Client);

impl Payloads {
    pub fn connect(aws: &SdkConfig) -> Self {
        let config = aws_sdk_s3::config::Builder::from(aws)
            .force_path_style(aws.endpoint_url().is_some())
            .retry_config(RetryConfig::disabled());
        Self(Client::from_conf(config.build()))
    }

    /// One answer for each bucket and key, in order, with one call at most for each.
    pub async fn look_for(&self, objects: &[(String, String)]) -> Vec<Presence> {
        let ends_at = Instant::now() + LONGEST_CHECK;
        let look = |at: usize| async move {
            let (bucket, key) = &objects[at];
            let answer = timeout_at(ends_at, self.head(bucket, key)).await;
            answer.unwrap_or(Presence::Unknown("S3 did not answer in time"))
        };
        stream::iter(0..objects.len()).map(look).buffered(CALLS_AT_ONCE).collect().await
    }

    async fn head(&self, bucket: &str, key: &str) -> Presence {
        if !is_plain_bucket(bucket) || !(1..=KEY_MAX_BYTES).contains(&key.len()) {
            return Presence::Unknown("the pointer does not name an ordinary bucket and key");
        }
        let Err(error) = self.0.head_object().bucket(bucket).key(key).send().await else {
            return Presence::There;
        };
        // The reply to a HEAD has no body, so its status is all that there is.
        match error.raw_response().map(|reply| reply.status().as_u16()) {
            Some(404) => Presence::Gone,
            Some(301) => Presence::Unknown("the bucket is in another Region"),
            Some(403) => {
                Presence::Unknown("that takes s3:GetObject and s3:ListBucket on their bucket")
            }
            _ => Presence::Unknown("the call to S3 failed"),
        }
    }
}

/// An ARN is not, because it would choose the host that the signed request goes to.
fn is_plain_bucket(name: &str) -> bool {
    (3..=63).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
        && !SPECIAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ordinary_bucket_is_asked() {
        assert!(is_plain_bucket("orders.payloads-2"));
        let access_point = "arn:aws:s3:us-east-1:000000000000:accesspoint/orders";
        for name in ["", "a/b", "Orders", access_point, "orders--use1-az4--x-s3", &"a".repeat(64)] {
            assert!(!is_plain_bucket(name), "{name}");
        }
    }
}
