//! SQS: reading a dead-letter queue, and sending nudges.

mod admission;
mod api;
mod batch;
mod sdk;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use aws_config::SdkConfig;
use aws_sdk_sqs::{
    Client,
    config::{Builder, StalledStreamProtectionConfig},
};
use dlo_model::{Depth, QueueFacts, QueueName, QueueRef, RedrivePolicy};
use dlo_runtime::aws::AwsError;
use jiff::SignedDuration;

pub use api::{
    Attributes, EntryError, EntryResults, Move, Outgoing, Receipt, Received, Receiving, Sqs,
};
pub use batch::{BATCH_MAX_BYTES, BATCH_MAX_ENTRIES, Unsettled};

#[derive(Clone)]
pub struct Queues {
    sqs: Arc<dyn Sqs>,
    urls: Arc<Mutex<HashMap<QueueRef, String>>>,
}

impl Queues {
    pub fn connect(aws: &SdkConfig) -> Self {
        // Nothing streams here, and each attempt has a timeout.
        let config =
            Builder::from(aws).stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        Self::over(Arc::new(Client::from_conf(config.build())))
    }

    pub fn over(sqs: Arc<dyn Sqs>) -> Self {
        Self { sqs, urls: Arc::default() }
    }

    /// Finds a queue, and asks SQS about it.
    pub async fn open(&self, given: &QueueRef) -> Result<(Queue, QueueFacts), AwsError> {
        let queue = Queue { sqs: self.sqs.clone(), url: self.url(given).await? };
        let facts = queue.facts().await?;
        match given {
            // SQS finds a queue by name in the client's Region, whatever Region the ARN names.
            QueueRef::Arn(arn) if *arn != facts.arn => {
                let message =
                    format!("these credentials and Region reach {}, not {arn}", facts.arn);
                Err(AwsError::new("sqs:GetQueueAttributes", "QueueDoesNotExist", &message))
            }
            _ => Ok((queue, facts)),
        }
    }

    /// For the calls that need no queue to be opened.
    pub fn sqs(&self) -> &dyn Sqs {
        self.sqs.as_ref()
    }

    /// The queues of this account and Region whose names start with `prefix`.
    pub async fn list(&self, prefix: &str) -> Result<Vec<QueueRef>, AwsError> {
        Ok(self.sqs.list(prefix).await?.iter().filter_map(|url| url.parse().ok()).collect())
    }

    pub async fn tags(&self, queue: &QueueRef) -> Result<Attributes, AwsError> {
        self.sqs.tags(&self.url(queue).await?).await
    }

    /// Asks whoever reads `target` to look at the ledger of `about`.
    pub async fn nudge(
        &self,
        target: &QueueRef,
        about: &QueueName,
        delay: Duration,
    ) -> Result<(), AwsError> {
        let body = serde_json::json!(dlo_model::event::Nudge { nudge: about.clone() }).to_string();
        self.sqs.send_text(&self.url(target).await?, &body, delay).await
    }

    async fn url(&self, queue: &QueueRef) -> Result<String, AwsError> {
        let urls = || self.urls.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(url) = urls().get(queue) {
            return Ok(url.clone());
        }
        let url = match queue {
            QueueRef::Url { url, .. } => url.clone(),
            QueueRef::Name(name) => self.sqs.url(name, None).await?,
            QueueRef::Arn(arn) => self.sqs.url(arn.name(), Some(arn.account())).await?,
        };
        urls().insert(queue.clone(), url.clone());
        Ok(url)
    }
}

#[derive(Clone)]
pub struct Queue {
    sqs: Arc<dyn Sqs>,
    url: String,
}

impl Queue {
    pub async fn facts(&self) -> Result<QueueFacts, AwsError> {
        self.described().await.map(|(facts, _)| facts)
    }

    /// The facts, and every attribute as SQS gave it.
    pub async fn described(&self) -> Result<(QueueFacts, Attributes), AwsError> {
        let attributes = self.sqs.attributes(&self.url).await?;
        read_facts(&attributes).map(|facts| (facts, attributes)).ok_or_else(|| {
            AwsError::new(
                "sqs:GetQueueAttributes",
                "BadReply",
                "the queue's ARN or depth is missing",
            )
        })
    }

    pub fn receive(&self, wait: Duration, hide_for: Duration) -> Receiving<'_> {
        self.sqs.receive(&self.url, wait, hide_for)
    }

    pub async fn send(&self, messages: &[Outgoing<'_>]) -> Result<EntryResults<String>, AwsError> {
        self.sqs.send(&self.url, messages).await
    }

    /// A narrow IAM policy may refuse the question, and that must not stop a sweep.
    pub async fn is_being_moved(&self, facts: &QueueFacts) -> bool {
        self.sqs
            .latest_move(&facts.arn)
            .await
            .is_ok_and(|task| task.is_some_and(|it| it.is_running()))
    }
}

fn read_facts(attributes: &Attributes) -> Option<QueueFacts> {
    let number = |name: &str| attributes.get(name)?.parse::<u32>().ok();
    Some(QueueFacts {
        arn: attributes.get("QueueArn")?.parse().ok()?,
        depth: Depth {
            visible: number("ApproximateNumberOfMessages")?.into(),
            in_flight: number("ApproximateNumberOfMessagesNotVisible").unwrap_or(0).into(),
            delayed: number("ApproximateNumberOfMessagesDelayed").unwrap_or(0).into(),
        },
        retention: SignedDuration::from_secs(
            number("MessageRetentionPeriod").unwrap_or(345_600).into(),
        ),
        visibility_timeout: SignedDuration::from_secs(
            number("VisibilityTimeout").unwrap_or(30).into(),
        ),
        max_message_bytes: number("MaximumMessageSize").map_or(BATCH_MAX_BYTES, |it| it as usize),
        redrive_policy: attributes.get("RedrivePolicy").and_then(|it| read_redrive_policy(it)),
    })
}

fn read_redrive_policy(json: &str) -> Option<RedrivePolicy> {
    let policy: serde_json::Value = serde_json::from_str(json).ok()?;
    Some(RedrivePolicy {
        dead_letter_queue: policy["deadLetterTargetArn"].as_str()?.parse().ok()?,
        // It comes back as a number or a string, as it was set.
        max_receive_count: policy["maxReceiveCount"]
            .to_string()
            .trim_matches('"')
            .parse()
            .unwrap_or(10),
    })
}
