//! A dead-letter queue's state in S3: what is stored, how it changes, and what is due.

pub mod keys;
pub mod plan;
pub mod tags;

mod reindex;
mod stored;
mod whole;
mod writer;

pub use reindex::{EarlierState, Recount, Survey};
pub use stored::*;
pub use whole::{Ledger, Snapshot};
pub use writer::{Commit, LedgerWriter, MAX_LIVE_INCIDENTS};
