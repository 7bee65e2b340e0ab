//! The trackers, one module each, and what they have in common.
//!
//! To add one, write its module with a `Vendor` in it, and list that in `vendors.rs`.

mod github;
mod gitlab;
mod jira;

mod body;
mod common;
mod config;
mod markup;
mod tracker;
mod vendors;

pub use body::Body;
pub use config::TrackerConfig;
pub use tracker::{Created, Found, Timing, Tracker, check_projects};
