//! Choosing letters, and redriving or discarding them. Nothing here prints.
//!
//! Every letter within reach is archived and held first. The chosen ones are then read from the
//! archive, and each step is: send, write the journal, delete. So the queue shows only what has
//! just arrived, and a letter that fails again is seen at once.

pub mod edited;

mod canary;
mod check;
mod condition;
mod eligibility;
mod error;
mod execution;
mod filter;
mod locker;
mod managed;
mod outcome;
mod pending;
mod plan;
mod planner;
mod redriver;
mod request;
mod routes;
mod search;
mod sender;
mod update;

pub use condition::{Condition, InvalidCondition};
pub use error::RedriveError;
pub use filter::{Filter, LookupError, Selection, find_incident};
pub use locker::{Purpose, QueueLocker};
pub use managed::{ManagedMove, QueuedLetters};
pub use outcome::{CanaryResult, Outcome, StopReason};
pub use plan::{Plan, Skipped};
pub use redriver::Redriver;
pub use request::{Canary, Destination, LetterSource, Operation, RedriveOptions, Request};
pub use search::Search;
pub use update::{Observer, Update};
