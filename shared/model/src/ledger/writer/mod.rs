//! Changing a ledger in memory, and saying what must be stored for the change to be committed.

mod commit;
mod filing;
mod grouping;
mod index;
mod journal;
mod likeness;
mod overflow;
mod reindexing;
mod state;
mod upkeep;
mod working_set;

pub use commit::Commit;
pub use overflow::MAX_LIVE_INCIDENTS;
pub use state::LedgerWriter;

#[cfg(test)]
mod tests;
