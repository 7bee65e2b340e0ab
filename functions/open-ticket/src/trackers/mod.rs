//! The trackers, one file or folder each, and what they have in common.

mod github;
mod gitlab;
mod jira;

mod common;
mod config;
mod connect;
mod tracker;

pub use config::TrackerConfig;
pub use tracker::{Found, Tracker};
