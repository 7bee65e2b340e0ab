//! GitHub issues, on github.com or Enterprise Server.

mod api;
mod app;
mod check;
mod client;
mod issues;

pub use issues::VENDOR;
