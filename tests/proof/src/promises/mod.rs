//! The promises, checked against what really happened.
//!
//! Where the product cannot know something, the check says so and excuses only those letters.

mod archive;
mod belief;
mod check;
mod counts;
mod erasures;
mod findings;
mod notices;
mod sends;
mod statuses;
mod truth;

pub use check::check;
pub use findings::Coverage;
