//! A deployed stack: a pair of queues, a bucket, and the processes that work on them.

mod clock;
mod commands;
mod consumer;
mod deployment;
mod functions;
mod process;
mod s3;
mod sabotage;
mod sqs;
mod trace;
mod vendors;

pub use clock::on_virtual_clock;
pub use commands::Steering;
pub use deployment::{LOG_GROUP, Setup, Stack};
pub use process::{BUCKET, Hazards};
pub use sabotage::Sabotage;
pub use trace::{Erasure, Errand, JournalEntry, Role, SegmentPut, Sent, Trace};
pub use vendors::{Alert, Issue};
