//! Reading what consumers log.
//!
//! Events are joined into entries (`joining`), each entry is reduced to what it says
//! (`statement`), and those are followed message by message (`tracker`, `invocation`).

mod aggregate;
mod author;
mod cause;
mod entry;
mod ids;
mod invocation;
mod invocations;
mod joining;
mod json_error;
mod phrases;
mod platform;
mod prefix;
mod reading;
mod report;
mod statement;
mod stream;
mod terms;
mod thread;
mod trace;
mod tracker;
mod tries;

pub use cause::MAX_ERROR_BYTES;
pub use entry::MAX_EVENT_BYTES;
pub use joining::MAX_TRACE_BYTES;
pub use reading::{Attempt, ErrorEvent, FailedInvocation, LogEvent, Outcome, Reading};
pub use stream::read_stream;
pub use terms::ERROR_TERMS;
