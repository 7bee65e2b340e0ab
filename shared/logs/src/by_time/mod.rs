//! A letter's probable cause, from the Lambda invocations that began when it was received.
//!
//! Start at `suspects.rs`.

mod delay;
mod judge;
mod matching;
mod nearest;
mod suspects;

pub use judge::NoAnswer;
pub use matching::{FIRST_DELAYS, Matching, ONE_RECEIVE};
pub use suspects::{MAX_ROUNDS, suspects};
