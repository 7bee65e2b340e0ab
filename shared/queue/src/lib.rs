//! SQS: reading a dead-letter queue, and sending nudges.

mod admission;
mod api;
mod batch;
mod pacing;
mod queue;
mod queues;
mod sdk;

pub use api::{
    Attributes, BATCH_MAX_BYTES, BATCH_MAX_ENTRIES, EntryError, EntryResults, Move, Outgoing,
    Receipt, Received, Receiving, Sqs,
};
pub use batch::Unsettled;
pub use pacing::is_throttle;
pub use queue::Queue;
pub use queues::Queues;
