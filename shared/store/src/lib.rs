//! The bucket: segments of letters, and each queue's ledger.
//!
//! What is stored, and under which key, is in [`dlo_model::ledger`]. This crate reads and writes it.

mod codec;
mod documents;
mod edits;
mod error;
mod index_reader;
mod journal;
mod lease;
mod ledger;
mod ledger_objects;
mod letter_reader;
mod objects;
mod payloads;
mod s3;
mod scratch;
mod segment_reader;
mod segment_writer;
mod store;

pub use documents::{Stored, StoredCounts};
pub use error::StoreError;
pub use index_reader::IndexReader;
pub use lease::Lease;
pub use ledger::{all_incidents, no_incidents, open_incidents};
pub use letter_reader::{ArchivedLetter, LetterReader};
pub use objects::{ETag, Object, Objects};
pub use payloads::{Payloads, Presence};
pub use segment_reader::{Days, Loss, SegmentReader};
pub use segment_writer::SegmentWriter;
pub use store::Store;
