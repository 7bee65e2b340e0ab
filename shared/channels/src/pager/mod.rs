//! Paging. PagerDuty's Events API is the one vendor, and other pagers offer the same API.

mod config;
mod pagerduty;
mod service;

pub(crate) use config::PagerConfig;
pub use service::{Page, Pager};
