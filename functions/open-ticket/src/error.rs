//! Why a ticket is still due.

use dlo_model::IncidentId;
use dlo_outbound::SendError;
use dlo_store::StoreError;
use jiff::Timestamp;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Tracker(#[from] SendError),
    #[error(
        "a ticket for incident {0} may exist already; it is created only if it has not shown by {1:.0}"
    )]
    Unsettled(IncidentId, Timestamp),
}
