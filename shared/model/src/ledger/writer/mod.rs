//! Changing a ledger in memory, and saying what must be stored for the change to be committed.

mod admitting;
mod commit;
mod describing;
mod erasing;
mod filing;
mod grouping;
mod index;
mod journal;
mod likeness;
mod looked_up;
mod moving;
mod outcomes;
mod overflow;
mod patterns;
mod redacting;
mod reindexing;
mod restoring;
mod state;
mod upkeep;
mod working_set;

pub use commit::Commit;
pub use moving::Archived;
pub use overflow::MAX_LIVE_INCIDENTS;
pub use redacting::Redaction;
pub use state::LedgerWriter;

#[cfg(test)]
mod tests;
