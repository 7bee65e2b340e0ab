//! The chat services, one file each, and what they have in common.

mod discord;
mod slack;
mod teams;

mod config;
mod mrkdwn;
mod routes;
mod service;

pub use config::ServiceConfig;
pub use routes::Routes;
pub use service::{Service, Thread};
