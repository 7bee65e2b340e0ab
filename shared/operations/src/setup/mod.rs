//! Working out a first stack's parameters. Of the account, it changes only secrets.

mod candidates;
mod chat;
mod parameters;
mod secrets;
mod tracker;

pub use candidates::{Candidate, Candidates, candidates};
pub use chat::ChatKind;
pub use parameters::{Parameters, Plan, Value};
pub use secrets::{SecretChoice, Secrets};
pub use tracker::{Project, TrackerKind};
