//! What chat and the pager both work with.

use std::time::Duration;

use dlo_model::wording::Renderer;
use dlo_runtime::Deadline;
use dlo_store::Store;

use crate::Config;

/// Kept back from a service, for recording what it did.
const RECORDING_TIME: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub deadline: &'a Deadline,
}

impl<'a> Context<'a> {
    pub fn renderer(&self) -> Renderer<'a> {
        let masker = &self.config.masker;
        Renderer { masker, bucket: self.store.bucket(), now: self.deadline.now() }
    }

    /// For calls whose outcome is then written to the ledger.
    pub fn calling(&self) -> Deadline {
        self.deadline.leaving(RECORDING_TIME.min(self.deadline.remaining() / 5))
    }
}
