//! What a pager does.

use async_trait::async_trait;
use dlo_model::{QueueArn, document::Document, ledger::Severity};
use dlo_outbound::{Checkup, SendError};
use dlo_runtime::Deadline;

pub struct Page<'a> {
    /// While an alert with this key is open, the page joins it and wakes nobody again.
    pub key: &'a str,
    pub severity: Severity,
    pub queue: &'a QueueArn,
    pub document: &'a Document,
}

#[async_trait]
pub trait Pager: Send + Sync {
    fn name(&self) -> &'static str;

    async fn trigger(&self, page: Page<'_>, deadline: &Deadline) -> Result<(), SendError>;

    /// It is no error if no such alert is open.
    async fn resolve(&self, key: &str, deadline: &Deadline) -> Result<(), SendError>;

    /// It pages nobody.
    async fn check(&self, checkup: &mut Checkup, deadline: &Deadline) -> Result<(), SendError>;
}
