//! The ledger's measures, taken on the real code with no faults.

mod directory;
mod drain;
mod journal;
mod measure;
mod statuses;
mod year;

pub use drain::requests_to_drain;
pub use journal::requests_after_a_long_journal;
pub use measure::Measure;
pub use statuses::{READ_STATUSES, memory_for_statuses, read_statuses};
pub use year::counts_after_a_year;
