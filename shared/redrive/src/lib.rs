//! Choosing letters, and redriving or discarding them. Nothing here prints.
//!
//! A plan is made from the index, after a short look at the queue. Once approved it is a job in the
//! journal, which one runner at a time carries out in waves. Each step is: send, write the journal,
//! delete. A letter that is in the queue is sent only while it is held, so the runner takes the
//! queue for short turns. Any other is sent under the job's own lease, and the queue stays free.

pub mod edited;

mod approval;
mod changes;
mod check;
mod condition;
mod copy;
mod destination;
mod diversion;
mod edit_review;
mod eligibility;
mod error;
mod filter;
mod jobs;
mod lag;
mod locker;
mod look;
mod managed;
mod move_task;
mod not_a_copy;
mod outcome;
mod plan;
mod planner;
mod pointers;
mod redriver;
mod request;
mod runner;
mod search;
mod segments;
mod update;

pub use changes::{Change, Changes};
pub use condition::{Condition, InvalidCondition};
pub use destination::{Destination, Directory, NoRoute};
pub use diversion::Diversion;
pub use edit_review::EditReview;
pub use error::RedriveError;
pub use filter::{Filter, LookupError, Selection, find_incident};
pub use jobs::{JobList, JobState};
pub use locker::{LONGEST_TURN, Purpose, QueueLocker};
pub use managed::{ManagedMove, QueuedLetters, Recorded};
pub use not_a_copy::NotACopy;
pub use outcome::{CanaryResult, Outcome, StopReason};
pub use plan::{Plan, Skipped};
pub use pointers::Pointers;
pub use redriver::Redriver;
pub use request::{LetterSource, Operation, RedriveOptions, Request};
pub use search::Search;
pub use update::{Observer, Update};
