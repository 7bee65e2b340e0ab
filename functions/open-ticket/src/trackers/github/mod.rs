//! GitHub issues, on github.com or Enterprise Server.

mod api;
mod app;
mod issues;

pub use issues::GitHub;
