//! Posts each alarm's change to chat, and whatever the ledgers say has not been posted or paged.

mod chat;
mod config;
mod context;
mod error;
mod handler;
mod paging;
mod report;

pub use config::Config;
pub use handler::ChatHandler;
pub use report::{Report, Undelivered};
