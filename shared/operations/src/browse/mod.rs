//! One queue's letters a page at a time, newest first.

mod position;
mod reading;

pub use position::Position;
pub use reading::{Browsed, Query, Rest, ShownLetter};
