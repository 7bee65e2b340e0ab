//! What a letter's framework says about sending it again.

use jiff::Timestamp;

use super::{
    stream_range::StreamRange,
    unwrap::{Configured, unwrap},
};
use crate::{Letter, QueueName};

/// When the letter's Celery task expires. After that a worker drops it without running it.
pub fn expires_at(letter: &Letter) -> Option<Timestamp> {
    unwrap(letter, Configured::default()).found.expires_at
}

/// The bucket and the key of a payload that an extended client left in S3. Whoever sent the letter
/// wrote both, and either may be empty.
pub fn s3_pointer(letter: &Letter) -> Option<(String, String)> {
    unwrap(letter, Configured::default()).found.s3_pointer
}

/// The queue that NServiceBus or Rebus took the letter from, of which SQS has no record.
///
/// Whoever sent the letter wrote this, so offer it to a person and never send there unasked.
pub fn failed_queue(letter: &Letter) -> Option<QueueName> {
    unwrap(letter, Configured::default()).found.failed_queue
}

/// What to read again, for a letter that holds only a position in a stream.
pub fn stream_range(letter: &Letter) -> Option<StreamRange> {
    unwrap(letter, Configured::default()).found.stream_range
}
