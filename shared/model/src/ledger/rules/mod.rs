//! Reading a team's rules, and applying them to an incident.

mod holding;
mod text;

pub use text::{AppliedRule, RuleSource};
