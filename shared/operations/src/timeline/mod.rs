//! One incident from its first letter until now, for a post-mortem.

mod batches;
mod events;
mod reading;

pub use events::{Milestone, Timeline, TimelineEvent};
