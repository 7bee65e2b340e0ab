//! One queue: what SQS says about it, and receiving from and sending to it.

use std::{sync::Arc, time::Duration};

use dlo_model::{Depth, QueueFacts, RedrivePolicy};
use dlo_runtime::aws::AwsError;
use jiff::SignedDuration;

use crate::{Attributes, BATCH_MAX_BYTES, EntryResults, Outgoing, Receiving, Sqs, pacing::Pacers};

#[derive(Clone)]
pub struct Queue {
    pub(crate) sqs: Arc<dyn Sqs>,
    pub(crate) url: String,
    /// Only a FIFO queue has a limit on calls.
    pub(crate) pacers: Option<Arc<Pacers>>,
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
        let receive = move || self.sqs.receive(&self.url, wait, hide_for);
        match &self.pacers {
            Some(pacers) => Box::pin(pacers.receive.patiently(receive)),
            None => receive(),
        }
    }

    /// A throttled call is not made again here, since the caller may by then have lost its lease.
    pub async fn send(&self, messages: &[Outgoing<'_>]) -> Result<EntryResults<String>, AwsError> {
        let send = || self.sqs.send(&self.url, messages);
        match &self.pacers {
            Some(pacers) => pacers.send.once(send).await,
            None => send().await,
        }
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
