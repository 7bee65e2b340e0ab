//! The whole pipeline under seeded faults, on a clock that runs as fast as the code does.
//!
//! The functions and `dlo`'s operations are the real code. They reach the fake through their own
//! traits, since over sockets neither time nor order could be replayed.
//!
//! `stack` starts those processes and traces what they do, `story` decides what happens to them,
//! and `promises` compares the ledger with the traces afterwards.
#![expect(
    clippy::unwrap_used,
    clippy::missing_panics_doc,
    reason = "a fault in the simulation itself should stop the test"
)]

pub mod measures;

mod log;
mod promises;
mod runner;
mod stack;
mod story;

pub use promises::Coverage;
pub use runner::{Played, Summary, play_seed, play_seeds};
pub use stack::{BUCKET, Erasure, Errand, LOG_GROUP, Sabotage, Setup, Stack, Steering};
