//! The calls that we make of SQS, one request each.

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use dlo_model::{Attribute, Letter, QueueArn, QueueName};
use dlo_runtime::aws::AwsError;
use futures::future::BoxFuture;

pub const BATCH_MAX_ENTRIES: usize = 10;
pub const BATCH_MAX_BYTES: usize = 1 << 20;

pub type Attributes = BTreeMap<String, String>;

/// Only a letter's latest receipt is sure to work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Receipt(pub String);

pub struct Received {
    pub letter: Letter,
    pub receipt: Receipt,
}

pub type Receiving<'a> = BoxFuture<'a, Result<Vec<Received>, AwsError>>;

#[derive(Clone, Default)]
pub struct Outgoing<'a> {
    pub body: &'a str,
    pub attributes: &'a [Attribute],
    pub group: Option<&'a str>,
    pub deduplication_id: Option<String>,
    pub trace_header: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Move {
    /// `RUNNING`, `COMPLETED`, `CANCELLING`, `CANCELLED` or `FAILED`.
    pub status: String,
    /// Only while it runs.
    pub handle: Option<String>,
    /// By SQS's clock. It tells one task from another, since an ended task has no handle.
    pub started_at_ms: i64,
    /// It can be a minute old, even once the task has ended.
    pub moved: u64,
    pub failure: Option<String>,
}

impl Move {
    pub fn is_running(&self) -> bool {
        matches!(self.status.as_str(), "RUNNING" | "CANCELLING")
    }
}

/// A batch call succeeds as a whole even when its entries fail.
pub type EntryResults<T = ()> = Vec<Result<T, EntryError>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntryError {
    pub code: String,
    /// Sending the same entry again cannot help.
    pub is_permanent: bool,
}

#[async_trait]
pub trait Sqs: Send + Sync {
    async fn url(&self, name: &QueueName, account: Option<&str>) -> Result<String, AwsError>;

    async fn attributes(&self, url: &str) -> Result<Attributes, AwsError>;

    /// Up to ten letters, with every attribute. The request may go out before it is awaited.
    fn receive<'a>(&'a self, url: &'a str, wait: Duration, hide_for: Duration) -> Receiving<'a>;

    /// One result for each receipt, in order.
    async fn delete(&self, url: &str, receipts: &[&Receipt]) -> Result<EntryResults, AwsError>;

    /// Hides letters for so long from now; zero releases them. One result for each receipt, in order.
    async fn hide(
        &self,
        url: &str,
        receipts: &[&Receipt],
        time: Duration,
    ) -> Result<EntryResults, AwsError>;

    async fn send_text(&self, url: &str, body: &str, delay: Duration) -> Result<(), AwsError>;

    /// One batch. Each result is the id of the message that was made.
    async fn send(
        &self,
        url: &str,
        messages: &[Outgoing<'_>],
    ) -> Result<EntryResults<String>, AwsError>;

    /// The URL of every queue whose name starts with `prefix`.
    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError>;

    async fn tags(&self, url: &str) -> Result<Attributes, AwsError>;

    /// The latest of SQS's own tasks to move letters out of `source`.
    async fn latest_move(&self, source: &QueueArn) -> Result<Option<Move>, AwsError>;

    /// With no `destination`, each letter goes back to its own source.
    async fn start_move(
        &self,
        source: &QueueArn,
        destination: Option<&QueueArn>,
        per_second: i32,
    ) -> Result<(), AwsError>;

    async fn cancel_move(&self, handle: &str) -> Result<(), AwsError>;
}
