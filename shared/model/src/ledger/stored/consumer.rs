//! What is known of the program that reads a source queue, and of its log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Consumer {
    /// Nothing, if it is not a Lambda function or we may not ask.
    pub function: Option<ConsumerFunction>,
    /// The group to search. It is one that we were given.
    pub log_group: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsumerFunction {
    pub name: String,
    pub log_group: String,
    pub deployed_at: Option<Timestamp>,
    pub reports_item_failures: bool,
}

/// Why a search of the log gave no cause.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoCause {
    /// The consumer logged no error at all while the letters failed.
    NoErrors,
    /// Nothing ties an error to them. These types of error were logged meanwhile, commonest first.
    NoMatch {
        error_types: Vec<String>,
    },
    /// The search ran out of time or calls.
    Unfinished,
    NoLogGroup,
    Denied,
    Throttled,
    Missing,
    InfrequentAccess,
    /// With AWS's error code.
    Failed(String),
}

impl NoCause {
    /// Whether another search in a minute would end the same way.
    pub fn needs_a_person(&self) -> bool {
        matches!(self, Self::NoLogGroup | Self::Denied | Self::Missing | Self::InfrequentAccess)
    }
}
