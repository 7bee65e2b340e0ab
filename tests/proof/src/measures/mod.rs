//! Measures of the ledger and of redrives, taken on the real code with no faults.

mod directory;
mod drain;
mod journal;
mod measure;
mod redrives;
mod statuses;
mod year;

pub use drain::requests_to_drain;
pub use journal::requests_after_a_long_journal;
pub use measure::Measure;
pub use redrives::{redrive_from_the_archive, redrives_during_an_incident};
pub use statuses::{READ_STATUSES, memory_for_statuses, read_statuses};
pub use year::counts_after_a_year;
