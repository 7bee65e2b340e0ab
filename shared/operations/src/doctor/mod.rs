//! Auditing queues and their alarms. It only reads.

mod audit;
mod survey;

pub use audit::{Finding, audit};
pub use survey::{Survey, survey};
