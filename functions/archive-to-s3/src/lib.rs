//! Sweeps the watched queues, on an alarm, on a schedule or on `{}`.
//!
//! One invocation glances at every queue. If several need a pass, each is handed to an invocation
//! of its own, so that a flooded queue takes time from no other.

mod archiver;
mod config;
mod measures;
mod namesakes;
mod nudges;
mod report;
mod turn;
mod upkeep;
mod watchlist;

pub use archiver::Archiver;
pub use config::Config;
pub use report::Report;
