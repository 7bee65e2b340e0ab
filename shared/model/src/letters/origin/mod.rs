//! What put a letter in its dead-letter queue, and the envelopes that a redrive must open.
//!
//! Like the ledger, this is the inside of the binaries, and can change at any time.

mod claim;
mod envelopes;

pub use claim::{Origin, SNS_FAILURE_ATTRIBUTES, service_of};
pub use envelopes::{BusEvent, InvocationRecord, Notification, NotificationAttribute};
