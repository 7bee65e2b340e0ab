//! One queue's letters a page at a time, newest first.

mod position;
mod query;
mod reading;

pub use position::Position;
pub use query::{Browsed, Query, Rest, ShownLetter};
