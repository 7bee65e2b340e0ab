//! One incident from its first letter until now, for a post-mortem.

mod batches;
mod events;
mod reading;
mod recent;

pub use events::{Milestone, Timeline, TimelineEvent};
pub use recent::recent_events;
