//! How a queue is named, and what SQS says about it.

use std::{fmt, str::FromStr};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

const NAME_MAX_CHARS: usize = 80;

#[derive(Debug, thiserror::Error)]
#[error(
    "a queue's name (up to 80 letters, digits, `-` or `_`, and perhaps `.fifo`), its URL or its ARN"
)]
pub struct InvalidQueue;

/// A valid SQS queue name, which needs no escaping in an S3 key, a URL or a shell.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct QueueName(String);

impl QueueName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Standard queues can carry group ids too, so only the suffix tells.
    pub fn is_fifo(&self) -> bool {
        self.0.strip_suffix(".fifo").is_some()
    }
}

impl FromStr for QueueName {
    type Err = InvalidQueue;

    fn from_str(name: &str) -> Result<Self, InvalidQueue> {
        let stem = name.strip_suffix(".fifo").unwrap_or(name);
        if name.len() <= NAME_MAX_CHARS && is_word(stem) {
            Ok(Self(name.to_owned()))
        } else {
            Err(InvalidQueue)
        }
    }
}

impl TryFrom<String> for QueueName {
    type Error = InvalidQueue;

    fn try_from(name: String) -> Result<Self, InvalidQueue> {
        name.parse()
    }
}

impl fmt::Display for QueueName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

fn is_word(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    !text.is_empty() && text.bytes().all(allowed)
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct QueueArn {
    text: String,
    name: QueueName,
}

impl QueueArn {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn partition(&self) -> &str {
        self.part(1)
    }

    pub fn region(&self) -> &str {
        self.part(3)
    }

    pub fn account(&self) -> &str {
        self.part(4)
    }

    pub fn name(&self) -> &QueueName {
        &self.name
    }

    fn part(&self, index: usize) -> &str {
        self.text.split(':').nth(index).unwrap_or_default()
    }
}

impl FromStr for QueueArn {
    type Err = InvalidQueue;

    fn from_str(text: &str) -> Result<Self, InvalidQueue> {
        match text.split(':').collect::<Vec<_>>()[..] {
            ["arn", partition, "sqs", region, account, name]
                if [partition, region, account].into_iter().all(is_word) =>
            {
                Ok(Self { text: text.to_owned(), name: name.parse()? })
            }
            _ => Err(InvalidQueue),
        }
    }
}

impl TryFrom<String> for QueueArn {
    type Error = InvalidQueue;

    fn try_from(text: String) -> Result<Self, InvalidQueue> {
        text.parse()
    }
}

impl From<QueueArn> for String {
    fn from(arn: QueueArn) -> Self {
        arn.text
    }
}

impl fmt::Display for QueueArn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// A queue as a person gives it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum QueueRef {
    Name(QueueName),
    Url { url: String, name: QueueName },
    Arn(QueueArn),
}

impl QueueRef {
    pub fn name(&self) -> &QueueName {
        match self {
            Self::Name(name) | Self::Url { name, .. } => name,
            Self::Arn(arn) => arn.name(),
        }
    }
}

impl FromStr for QueueRef {
    type Err = InvalidQueue;

    fn from_str(text: &str) -> Result<Self, InvalidQueue> {
        let text = text.trim();
        if text.contains("://") {
            let url = text.trim_end_matches('/');
            let (_, name) = url.rsplit_once('/').ok_or(InvalidQueue)?;
            Ok(Self::Url { url: url.to_owned(), name: name.parse()? })
        } else if text.contains(':') {
            text.parse().map(Self::Arn)
        } else {
            text.parse().map(Self::Name)
        }
    }
}

/// What a sweep does with a letter once it is archived.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Keep,
    Drain,
}

impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_ascii_lowercase().as_str() {
            "keep" => Ok(Self::Keep),
            "drain" => Ok(Self::Drain),
            _ => Err("`keep` or `drain`"),
        }
    }
}

/// SQS's approximate counts, which can lag by a minute.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Depth {
    pub visible: u64,
    pub in_flight: u64,
    pub delayed: u64,
}

impl Depth {
    pub fn total(self) -> u64 {
        self.visible.saturating_add(self.in_flight).saturating_add(self.delayed)
    }
}

/// What `GetQueueAttributes` says of a queue.
#[derive(Debug, Clone)]
pub struct QueueFacts {
    pub arn: QueueArn,
    pub depth: Depth,
    pub retention: SignedDuration,
    pub visibility_timeout: SignedDuration,
    pub max_message_bytes: usize,
    pub redrive_policy: Option<RedrivePolicy>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RedrivePolicy {
    pub dead_letter_queue: QueueArn,
    pub max_receive_count: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_a_url_and_an_arn_name_the_same_queue() {
        for text in [
            " orders-dlq.fifo\r\n",
            "https://sqs.eu-west-1.amazonaws.com/111122223333/orders-dlq.fifo/",
            "arn:aws-cn:sqs:cn-north-1:111122223333:orders-dlq.fifo",
        ] {
            let queue: QueueRef = text.parse().unwrap();
            assert_eq!(queue.name().as_str(), "orders-dlq.fifo");
            assert!(queue.name().is_fifo());
        }
    }

    #[test]
    fn what_sqs_would_refuse_is_refused() {
        let long = "q".repeat(81);
        for text in ["", "a b", "../x", ".fifo", "arn:aws:sns:r:1:topic", "https://", &long] {
            assert!(text.parse::<QueueRef>().is_err(), "{text}");
        }
    }
}
