//! Opens one ticket for each incident, and keeps it up to date.

mod claim;
mod config;
mod error;
mod handler;
mod reconcile;
mod report;
mod research;

pub use config::Config;
use error::Error;
pub use handler::TicketHandler;
pub use report::{Done, QueueReport, Report};
