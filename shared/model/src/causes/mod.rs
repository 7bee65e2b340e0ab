//! Why a letter failed, from its consumer's log, and when two errors are one cause.

pub mod log;

mod finding;

pub use finding::{Finding, LoggedError, Role, Tie};
