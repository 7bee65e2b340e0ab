//! Redriving and discarding, with no terminal in sight.
//!
//! Every reachable letter is archived and held first. The chosen ones are then read from the
//! archive, and each step is: send, write the journal, delete. So the queue shows only what has
//! just arrived, and a letter that fails again is seen at once.

mod canary;
mod check;
mod execute;
mod openness;
mod plan;
mod send;
mod source;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use dlo_model::{QueueFacts, Record};
use dlo_queue::Queue;
use serde::Serialize;

pub use check::unsendable;
pub use execute::execute;
pub use plan::{Plan, Skipped, plan};
pub use source::Records;

use crate::Filter;

#[derive(Clone)]
pub struct Request {
    pub by: String,
    pub filter: Filter,
    pub limit: Option<u64>,
    pub source: Source,
    /// `None` discards.
    pub redrive: Option<Redrive>,
}

#[derive(Clone)]
pub enum Source {
    /// Kept letters that are in the queue, and drained ones that are still open.
    Open,
    /// Those, and letters that have left the queue or closed with age.
    Archive,
    Edited(Arc<Vec<Record<'static>>>),
}

#[derive(Clone)]
pub struct Redrive {
    /// In place of each letter's own source.
    pub to: Option<Destination>,
    pub per_second: f64,
    pub canary: Canary,
    pub max_returns: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Canary {
    Skip,
    /// For as long as a letter needs to fail again.
    WaitInFull,
    Wait(Duration),
}

#[derive(Clone)]
pub struct Destination {
    pub queue: Queue,
    pub facts: QueueFacts,
}

#[derive(Debug, Clone, Copy)]
pub enum Progress {
    CanarySent { wait: Duration },
    CanaryPassed,
    Handled(u64),
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub sent: u64,
    pub discarded: u64,
    /// Letters that we sent, and that were dead-lettered again while we watched.
    pub returned: u64,
    /// Letters that SQS refused, by its reason. They stay as they were.
    pub refused: BTreeMap<String, u64>,
    /// Letters that were chosen, or may have been, and that SQS did not hand over.
    pub not_reached: u64,
    pub canary: Option<Verdict>,
    pub stopped: Option<Stop>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "result", content = "reason")]
pub enum Verdict {
    Passed,
    Failed,
    Inconclusive(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Canary,
    TooManyReturns,
    Interrupted,
}
