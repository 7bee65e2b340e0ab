//! The records of a stream that a failure record points at.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The longest that Kinesis allows. DynamoDB's are shorter.
const SEQUENCE_MAX_DIGITS: usize = 129;
const SHARD_MAX_BYTES: usize = 65;

/// It holds only ids of the forms that AWS makes, so a ticket can show them unmasked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StreamRange {
    pub shard: String,
    pub first: String,
    pub last: String,
    /// When the stream took the first record. Its retention counts from then.
    pub first_arrived_at: Option<Timestamp>,
}

impl StreamRange {
    /// From a `KinesisBatchInfo` or a `DDBStreamBatchInfo`.
    pub(super) fn of_batch(batch: &Value) -> Option<Self> {
        let text = |key: &str| Some(batch[key].as_str()?.to_owned());
        let arrival = batch["approximateArrivalOfFirstRecord"].as_str();
        let range = Self {
            shard: text("shardId")?,
            first: text("startSequenceNumber")?,
            last: text("endSequenceNumber")?,
            first_arrived_at: arrival.and_then(|at| at.parse().ok()),
        };
        range.is_well_formed().then_some(range)
    }

    pub fn is_well_formed(&self) -> bool {
        let is_sequence = |number: &str| {
            (1..=SEQUENCE_MAX_DIGITS).contains(&number.len())
                && number.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_shard = self.shard.len() <= SHARD_MAX_BYTES
            && self.shard.strip_prefix("shardId-").is_some_and(|rest| {
                rest.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
            });
        is_shard && is_sequence(&self.first) && is_sequence(&self.last)
    }

    /// Grows to take in another range of the same shard.
    pub fn cover(&mut self, other: Self) {
        if magnitude(&other.first) < magnitude(&self.first) {
            self.first = other.first;
        }
        if magnitude(&other.last) > magnitude(&self.last) {
            self.last = other.last;
        }
        self.first_arrived_at =
            self.first_arrived_at.into_iter().chain(other.first_arrived_at).min();
    }
}

/// Sorts as the number does, which is too large for any integer type.
fn magnitude(number: &str) -> (usize, &str) {
    let digits = number.trim_start_matches('0');
    (digits.len(), digits)
}
