//! Jira Cloud and Jira Data Center, which differ in markup, search and sign-in.

mod check;
mod client;
mod issues;
mod transitions;

pub use issues::{CLOUD, DATA_CENTER};
