//! Auditing queues, their alarms and tags, and a stack's tracker, chat and pager. It changes nothing.

mod audit;
mod examination;
mod finding;
mod functions;
mod parameters;
mod services;
mod tags;

pub use dlo_outbound::{Checkup, Problem};
pub use examination::{DeadLetterQueue, Examination, examine};
pub use finding::{Finding, Ignored, Severity};
pub use services::Services;
