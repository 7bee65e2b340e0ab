//! Opens one ticket for each incident, and keeps it up to date.

mod body;
mod claim;
mod config;
mod error;
mod handler;
mod markup;
mod reconcile;
mod report;
mod research;
pub mod trackers;

pub use body::Body;
pub use config::Config;
use error::Error;
pub use handler::TicketHandler;
pub use report::{Done, QueueReport, Report};
