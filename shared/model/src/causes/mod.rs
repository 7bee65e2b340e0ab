//! Why a letter failed, from its consumer's log, and when two errors are one cause.

pub mod log;

mod finding;
mod pattern;
mod values;

pub use finding::{Finding, LoggedError, Role, Tie};
pub use pattern::{Learned, Pattern, learn};
pub use values::Values;
