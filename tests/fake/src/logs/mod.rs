//! CloudWatch Logs, and the little of Lambda that leads from a queue to its consumer's log.

mod consumer;
mod group;
mod pattern;
mod service;

pub use consumer::Consumer;
pub use group::{Access, LogGroup};
pub use service::{CloudWatchLogs, LogFaults};
