//! A dead-letter queue's state in S3: what is stored, how it changes, and what is due.

pub mod keys;
pub mod lookup;
pub mod plan;
pub mod report;
pub mod tags;

mod filing;
mod jobs;
mod log_groups;
mod reindex;
mod rules;
mod stored;
mod whole;
mod writer;

pub use filing::Filing;
pub use jobs::apply_to_jobs;
pub use log_groups::LogGroups;
pub use reindex::{EarlierState, Recount, Survey};
pub use rules::{AppliedRule, RuleSource};
pub use stored::*;
pub use whole::{Ledger, Snapshot};
pub use writer::{Archived, Commit, LedgerWriter, MAX_LIVE_INCIDENTS, Redaction};
