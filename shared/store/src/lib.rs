//! The bucket: segments of letters, and each queue's ledger.
//!
//! What is stored, and under which key, is in [`dlo_model::ledger`]. This crate reads and writes it.

mod codec;
mod documents;
mod edits;
mod error;
mod history;
mod index_reader;
mod journal;
mod lease;
mod ledger;
mod ledger_objects;
mod letter_reader;
mod lines;
mod objects;
mod payloads;
mod report;
mod rewrite;
mod s3;
mod scan;
mod scratch;
mod segment_reader;
mod segment_writer;
mod store;
mod versions;

pub use documents::{Stored, StoredCounts};
pub use error::StoreError;
pub use history::History;
pub use index_reader::IndexReader;
pub use lease::Lease;
pub use ledger::{all_incidents, no_incidents, open_incidents};
pub use letter_reader::{ArchivedLetter, LetterReader};
pub use lines::Damage;
pub use objects::{ETag, Object, Objects};
pub use payloads::{Payloads, Presence};
pub use scan::{Inspect, Scanned};
pub use segment_reader::{Days, Loss, SegmentReader};
pub use segment_writer::SegmentWriter;
pub use store::Store;
pub use versions::{Undeleted, Version, Versions};
