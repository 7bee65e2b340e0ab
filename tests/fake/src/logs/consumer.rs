//! A Lambda function, and its mapping to the queue that it reads.

use dlo_logs::{Function, Mapping};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Consumer {
    pub name: String,
    pub source_arn: String,
    pub log_group: Option<String>,
    pub deployed_at: Option<Timestamp>,
    pub timeout_seconds: i64,
    pub batching_seconds: i64,
    pub batch_size: u32,
    pub reports_item_failures: bool,
    pub is_enabled: bool,
}

impl Default for Consumer {
    fn default() -> Self {
        Self {
            name: "consumer".to_owned(),
            source_arn: String::new(),
            log_group: None,
            deployed_at: None,
            timeout_seconds: 3,
            batching_seconds: 0,
            batch_size: 10,
            reports_item_failures: false,
            is_enabled: true,
        }
    }
}

impl Consumer {
    pub(crate) fn mapping(&self) -> Mapping {
        Mapping {
            function_arn: format!("arn:aws:lambda:us-east-1:000000000000:function:{}", self.name),
            is_enabled: self.is_enabled,
            batching_window: SignedDuration::from_secs(self.batching_seconds),
            batch_size: self.batch_size,
            reports_item_failures: self.reports_item_failures,
        }
    }

    pub(crate) fn function(&self) -> Function {
        Function {
            name: self.name.clone(),
            log_group: self.log_group.clone(),
            modified_at: self.deployed_at,
            timeout: SignedDuration::from_secs(self.timeout_seconds),
        }
    }
}
