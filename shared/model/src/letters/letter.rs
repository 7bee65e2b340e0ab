//! One message found in a dead-letter queue, exactly as SQS gave it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Has no `Debug`, so that a body cannot slip into a log.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Letter {
    pub message_id: String,
    pub body: String,
    pub message_attributes: Vec<Attribute>,
    pub system_attributes: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attribute {
    pub name: String,
    /// `String`, `Number` or `Binary`, perhaps with a label: `Binary.gif`.
    pub data_type: String,
    #[serde(flatten)]
    pub value: AttributeValue,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeValue {
    /// Numbers stay text, because they have up to 38 digits.
    #[serde(rename = "string_value")]
    Text(String),
    #[serde(rename = "binary_value", with = "as_base64")]
    Binary(Vec<u8>),
}

impl Attribute {
    pub fn size_bytes(&self) -> usize {
        self.name.len() + self.data_type.len() + self.value.as_bytes().len()
    }
}

impl AttributeValue {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

impl Letter {
    pub fn system_attribute(&self, name: &str) -> Option<&str> {
        self.system_attributes.get(name).map(String::as_str)
    }

    pub fn source_queue_arn(&self) -> Option<&str> {
        self.system_attribute("DeadLetterQueueSourceArn")
    }

    pub fn sent_at(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.system_attribute("SentTimestamp")?.parse().ok()?).ok()
    }

    /// When a consumer was first given it. SQS keeps that time when it moves a letter.
    pub fn first_received_at(&self) -> Option<Timestamp> {
        let milliseconds = self.system_attribute("ApproximateFirstReceiveTimestamp")?;
        Timestamp::from_millisecond(milliseconds.parse().ok()?).ok()
    }

    /// The size that SQS holds against its limits.
    pub fn size_bytes(&self) -> usize {
        self.body.len() + self.message_attributes.iter().map(Attribute::size_bytes).sum::<usize>()
    }
}

mod as_base64 {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map_err(|_| D::Error::custom("`binary_value` is not base64"))
    }
}
