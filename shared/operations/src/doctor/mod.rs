//! Auditing queues, their alarms and tags, and a stack's tracker, chat and pager. It changes nothing.

mod audit;
mod examination;
mod services;
mod stacks;
mod survey;
mod tags;

pub use audit::Finding;
pub use dlo_outbound::{Checkup, Problem};
pub use examination::{Examination, examine};
pub use services::Services;
