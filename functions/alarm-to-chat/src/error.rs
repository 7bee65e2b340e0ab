//! Why a notice is still due.

use dlo_outbound::SendError;
use dlo_store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Service(#[from] SendError),
}
