//! What a person can do, with typed results and no printing.
//!
//! A [`Viewer`] reads the archive and changes nothing. An [`Operator`] changes a queue or its
//! ledger, and first makes sure that the stack's functions can read what it will write.

pub mod browse;
pub mod doctor;
pub mod erase;
pub mod setup;
pub mod timeline;
pub mod trace;

mod archive;
mod attempts;
mod details;
mod drill;
mod error;
mod jobs;
mod letters;
mod lookup;
mod lost;
mod migrate;
mod mute;
mod operator;
mod overview;
mod peek;
mod phrase;
mod rebuild;
mod report;
mod sent_edits;
mod sighting;
mod stack;
mod summary;
mod survey;
mod sweep;
mod sweep_now;
mod upgrade_gate;
mod urgency;
mod viewer;

pub use details::IncidentDetails;
pub use drill::{Drill, DrillReport, FirstSweep, Hop, Loudness};
pub use error::OperationError;
pub use jobs::{JobSummary, Stage, Wave, WaveStage};
pub use letters::{Letters, ListedLetter};
pub use lookup::{open_queue, placed};
pub use migrate::{Migrated, Safeguard};
pub use mute::Muted;
pub use operator::Operator;
pub use overview::Overview;
pub use peek::{Peek, Peeked};
pub use phrase::{InvalidPhrase, Phrase};
pub use rebuild::Rebuilt;
pub use report::{OwnerReport, Report};
pub use sent_edits::SentEdit;
pub use stack::Stack;
pub use summary::IncidentSummary;
pub use urgency::Urgency;
pub use viewer::{Listing, Viewer};
