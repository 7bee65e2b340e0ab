//! What Dead Letter Office knows and decides, with no I/O, no AWS SDK and no clock.
//!
//! A [`Letter`] is [diagnosed](diagnosis) and counted into an incident in a queue's [`ledger`].
//! The functions in [`ledger::plan`] read the ledger and say what is due, and [`wording`] writes
//! it as a [`document`] that holds only [`Safe`] text.
//!
//! Its parts import one way only: `wording`, then `ledger`, `causes`, `diagnosis` and `letters`.
//!
//! # What stays the same
//!
//! The message model keeps working from release to release, at these paths: [`Letter`],
//! [`Record`], [`Safe`], the attribute, id and queue types, and the modules [`diagnosis`],
//! [`mask`], [`alarm`] and [`event`].
//!
//! Everything else here, like the other crates of the workspace, is the unpublished inside of the
//! binaries and can change at any time. That includes [`causes`], the ledger, its plans and the
//! wording.

pub mod causes;
pub mod diagnosis;
pub mod ledger;
pub mod wording;

mod letters;

#[cfg(any(test, feature = "examples"))]
pub mod examples;

pub use letters::{
    Attribute, AttributeValue, DAY, Depth, HOUR, IncidentId, InvalidQueue, Letter, LetterKey,
    MINUTE, Mode, Moment, QueueArn, QueueFacts, QueueName, QueueRef, Record, RedrivePolicy, alarm,
    event, origin, text,
};
pub use wording::{Safe, Shareable, document, human, links, mask};
