//! The one way to hold a dead-letter queue, and the sweep that is built on it.
//!
//! A [`QueueLock`] has the ledger's lease and keeps the letters that it receives hidden. The order
//! of its work is segment, ledger, delete. Writing the ledger is the commit: after a crash before
//! it, the letters are still in the queue and are stored again; after it, they are recognised.

mod archiving;
mod committer;
mod concurrency;
mod error;
mod grouping_buffer;
mod held;
mod intake;
mod lock;
mod log_access;
mod lookup;
mod next_step;
mod open_ledger;
mod page_keys;
mod pass;
mod policy;
mod progress;
mod read_back;
mod redacting;
mod reindex;
mod report;
mod sweeper;
mod upkeep;

pub use error::LockError;
pub use held::HeldLetters;
pub use intake::Intake;
pub use lock::{LockRequest, QueueLock, Turn};
pub use log_access::{LogAccess, Patience, Searcher};
pub use next_step::Ending;
pub use open_ledger::OpenLedger;
pub use policy::Policy;
pub use progress::Progress;
pub use report::Report;
pub use sweeper::{Sweeper, Swept, Urgency};
