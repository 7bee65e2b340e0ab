//! Exit codes.

pub use dlo_frontend::failure::usage;
use dlo_redrive::{CanaryResult, Outcome, StopReason};

/// Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Partial = 3,
    Unconfirmed = 4,
    CameBack = 5,
    Interrupted = 130,
}

impl Exit {
    pub fn of(outcome: &Outcome) -> Self {
        match (outcome.stopped, outcome.canary) {
            (Some(StopReason::Interrupted), _) => Self::Interrupted,
            (Some(StopReason::TooManyReturns), _) | (_, Some(CanaryResult::Failed)) => {
                Self::CameBack
            }
            _ if outcome.is_whole() => Self::Done,
            _ => Self::Partial,
        }
    }
}

/// An error with an exit code of its own.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Refusal(pub Exit, pub String);
