//! Letters, their archived form, and the names, times and events that go with them.

pub mod alarm;
pub mod event;
pub mod origin;
pub mod text;

mod incident_id;
mod key;
mod letter;
mod queue;
mod record;
mod time;

pub use incident_id::IncidentId;
pub use key::LetterKey;
pub use letter::{Attribute, AttributeValue, Letter};
pub use queue::{
    Depth, InvalidQueue, Mode, QueueArn, QueueFacts, QueueName, QueueRef, RedrivePolicy,
};
pub use record::Record;
pub use time::{DAY, HOUR, MINUTE, Moment};
