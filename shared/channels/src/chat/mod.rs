//! The chat services, one file each, and what they have in common.
//!
//! To add one, write its file with a `Vendor` in it, and list that in `config.rs`.

mod discord;
mod slack;
mod teams;

mod config;
mod mrkdwn;
mod routes;
mod service;

pub(crate) use config::ChatConfig;
pub use routes::{Route, Routes};
pub use service::{Message, Service, Thread};
