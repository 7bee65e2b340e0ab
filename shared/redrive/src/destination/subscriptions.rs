//! Finding the SNS subscription that a letter was for.

use aws_sdk_sns::{Client, types};
use dlo_model::QueueArn;
use dlo_runtime::aws::AwsError;
use futures::{StreamExt, TryStreamExt, stream};

use super::no_route::NoRoute;

/// Each takes a call. Only a raw letter, which names no topic, can have so many candidates.
const MAX_CANDIDATES: usize = 2_000;
const CALLS_AT_ONCE: usize = 8;
const RAW_PROTOCOLS: [&str; 4] = ["sqs", "http", "https", "firehose"];

pub struct Subscription {
    pub arn: String,
    pub topic: String,
    pub protocol: String,
    /// For HTTP it is a URL, which may hold a password.
    pub endpoint: String,
    pub is_raw: bool,
}

/// Every subscription that the account owns.
pub async fn list(sns: &Client) -> Result<Vec<types::Subscription>, AwsError> {
    let pages = sns.list_subscriptions().into_paginator().items().send();
    pages.try_collect().await.map_err(AwsError::of("sns:ListSubscriptions"))
}

/// The one whose redrive policy names `queue`, and that agrees with what the letter claims.
pub async fn find(
    sns: &Client,
    queue: &QueueArn,
    topic: Option<&str>,
    arn: Option<&str>,
) -> Result<Subscription, NoRoute> {
    let mut candidates = list(sns).await?;
    candidates.retain(|listed| {
        let fits_topic = match topic {
            Some(topic) => listed.topic_arn() == Some(topic),
            None => listed.protocol().is_some_and(|protocol| RAW_PROTOCOLS.contains(&protocol)),
        };
        // One that is not confirmed yet has a word in place of its ARN.
        let fits_arn = |own: &str| own.starts_with("arn:") && arn.is_none_or(|arn| arn == own);
        fits_topic && listed.subscription_arn().is_some_and(fits_arn)
    });
    if candidates.len() > MAX_CANDIDATES {
        return Err(NoRoute::TooManySubscriptions(MAX_CANDIDATES));
    }
    let read = stream::iter(candidates).map(|listed| read_if_it_names(sns, listed, queue));
    let read: Vec<_> = read.buffered(CALLS_AT_ONCE).try_collect().await?;
    let mut found: Vec<_> =
        read.into_iter().flatten().filter(|it| it.is_raw || topic.is_some()).collect();
    if found.len() > 1 {
        return Err(NoRoute::Ambiguous(found.into_iter().map(shown).collect()));
    }
    found.pop().ok_or_else(|| match arn.or(topic) {
        Some(claim) => NoRoute::unconfirmed(claim),
        None => NoRoute::NoneConfigured("subscription with raw delivery"),
    })
}

async fn read_if_it_names(
    sns: &Client,
    listed: types::Subscription,
    queue: &QueueArn,
) -> Result<Option<Subscription>, AwsError> {
    let arn = listed.subscription_arn.unwrap_or_default();
    let reply = sns.get_subscription_attributes().subscription_arn(&arn).send().await;
    let attributes = match reply.map_err(AwsError::of("sns:GetSubscriptionAttributes")) {
        Ok(reply) => reply.attributes.unwrap_or_default(),
        // SNS goes on listing the subscriptions of a deleted topic.
        Err(error) if error.code == "NotFound" => return Ok(None),
        Err(error) => return Err(error),
    };
    let policy = attributes.get("RedrivePolicy").and_then(|json| serde_json::from_str(json).ok());
    let names_queue = |policy: serde_json::Value| policy["deadLetterTargetArn"] == queue.as_str();
    Ok(policy.is_some_and(names_queue).then(|| Subscription {
        arn,
        topic: listed.topic_arn.unwrap_or_default(),
        protocol: listed.protocol.unwrap_or_default(),
        endpoint: listed.endpoint.unwrap_or_default(),
        is_raw: attributes.get("RawMessageDelivery").is_some_and(|raw| raw == "true"),
    }))
}

/// What `--to` would take, where there is such a thing.
fn shown(subscription: Subscription) -> String {
    if subscription.endpoint.starts_with("arn:") { subscription.endpoint } else { subscription.arn }
}
