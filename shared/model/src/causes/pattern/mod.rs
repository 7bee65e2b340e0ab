//! When two errors are one cause.

mod template;

pub use template::{Learned, Pattern, learn};
