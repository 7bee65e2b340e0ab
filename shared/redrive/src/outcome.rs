//! What came of a redrive or a discard.

use std::collections::BTreeMap;

use dlo_model::ledger::JobId;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    /// Null if there was nothing to do.
    pub job: Option<JobId>,
    pub sent: u64,
    pub discarded: u64,
    /// Letters that we sent, and that were dead-lettered again while we watched.
    pub returned: u64,
    /// Letters that SQS refused, by its reason. They stay as they were.
    pub refused: BTreeMap<String, u64>,
    /// Letters that were chosen, or may have been, and that SQS did not hand over.
    pub not_reached: u64,
    /// Letters that someone else redrove or discarded after the plan was made.
    pub already_handled: u64,
    /// Letters that were left to a job which someone else is running.
    pub in_another_job: u64,
    /// Letters that were left out because their copy in the archive cannot be read.
    pub unreadable: u64,
    /// A sentence for each segment that is damaged or missing.
    pub losses: Vec<String>,
    /// What came of the first wave.
    pub canary: Option<CanaryResult>,
    pub waves_passed: u32,
    pub stopped: Option<StopReason>,
    /// Why a wave was inconclusive.
    pub doubt: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "result", content = "reason")]
pub enum CanaryResult {
    Passed,
    Failed,
    Inconclusive(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Canary,
    TooManyReturns,
    Interrupted,
    /// The consumer logged errors for too many of the letters.
    ErrorsLogged,
    /// Of a wave after the first.
    Inconclusive,
    Cancelled,
}

impl Outcome {
    pub fn handled(&self) -> u64 {
        self.sent + self.discarded
    }

    /// Whether every letter that was asked for was dealt with.
    pub fn is_whole(&self) -> bool {
        self.stopped.is_none()
            && self.refused.is_empty()
            && self.losses.is_empty()
            && self.not_reached + self.unreadable + self.in_another_job == 0
    }
}
