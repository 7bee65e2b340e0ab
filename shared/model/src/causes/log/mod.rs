//! Reading what consumers log.

mod reading;

pub use reading::{Attempt, ErrorEvent, FailedInvocation, LogEvent, Outcome, Reading, read_stream};
