//! The pages of `dlo ui`.
//!
//! Each page in `pages` calls `dlo-operations` as a command would, and fills a template. What must
//! outlive a request is in `memory`: connections, searches, plans and peeks. Jobs are in the bucket,
//! as those of the terminal are. Every request first passes the `gate`.

mod address;
mod app;
mod assets;
mod forms;
mod gate;
mod memory;
mod options;
mod pages;
mod problem;
mod routes;
mod screen;
mod server;
mod source;
mod views;

pub use options::{Access, Options};
pub use server::Server;
