//! Posts each alarm's change to chat, and whatever the ledgers say has not been posted yet.

pub mod services;

mod alarms;
mod config;
mod digest;
mod error;
mod handler;
mod notices;
mod report;

pub use config::Config;
pub use handler::ChatHandler;
pub use report::{Report, Undelivered};
