//! Why a notice or a page is still due.

use dlo_outbound::{Recovery, SendError};
use dlo_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Service(#[from] SendError),
}

impl Error {
    /// Nothing has failed: the run that holds the lease is doing the work.
    pub fn is_another_run(&self) -> bool {
        matches!(self, Self::Store(error) if error.is_another_run())
    }

    /// A refusal may be about one message alone. Anything else would hit the next one too.
    pub fn may_spare_the_next(&self) -> bool {
        matches!(self, Self::Service(error) if error.recovery == Recovery::GiveUp)
    }
}
