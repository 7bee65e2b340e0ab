//! The calls that we make of CloudWatch Logs and Lambda, one request each.

use async_trait::async_trait;
use dlo_model::QueueArn;
use dlo_runtime::aws::AwsError;
use jiff::{SignedDuration, Timestamp};

use crate::span::Span;

pub const FILTER_MAX_STREAMS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    OldestFirst,
    NewestFirst,
}

/// `FilterLogEvents`. With no pattern it reads many streams at once, which `GetLogEvents` cannot.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub group: &'a str,
    /// With none, every stream is searched.
    pub streams: &'a [String],
    pub span: Span,
    /// With none, every event matches.
    pub pattern: Option<&'a str>,
    pub order: Order,
    pub token: Option<&'a str>,
}

/// Has no `Debug`, because consumers log their payloads.
#[derive(Clone)]
pub struct Event {
    pub stream: String,
    pub at: Timestamp,
    pub text: String,
}

/// A page can be empty and still be followed by others.
#[derive(Default)]
pub struct Page {
    pub events: Vec<Event>,
    pub next: Option<String>,
}

/// An event source mapping.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub function_arn: String,
    pub is_enabled: bool,
    pub batching_window: SignedDuration,
    pub batch_size: u32,
    pub reports_item_failures: bool,
}

#[derive(Debug, Clone)]
pub struct Function {
    pub name: String,
    /// Nothing, if the function's configuration names none.
    pub log_group: Option<String>,
    pub modified_at: Option<Timestamp>,
    pub timeout: SignedDuration,
}

#[async_trait]
pub trait Api: Send + Sync {
    async fn filter(&self, filter: Filter<'_>) -> Result<Page, AwsError>;

    async fn mappings(&self, source: &QueueArn) -> Result<Vec<Mapping>, AwsError>;

    async fn function(&self, arn: &str) -> Result<Function, AwsError>;
}
