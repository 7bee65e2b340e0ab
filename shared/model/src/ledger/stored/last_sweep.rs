//! How the last sweep ended.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Mode;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LastSweep {
    pub finished_at: Timestamp,
    pub mode: Mode,
    /// The queue's depth when the sweep ended.
    pub depth: u64,
    pub shortfall: Option<Shortfall>,
}

/// What a sweep could not reach.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shortfall {
    pub reason: Reason,
    /// Letters in the queue that this sweep did not archive or recognise.
    pub unreached: u64,
    /// Those of them that no earlier sweep archived either.
    pub not_archived: u64,
    /// How many sweeps in a row have fallen short.
    pub sweeps: u32,
}

impl Shortfall {
    /// Whether letters really are unarchived. A depth that lags looks the same for one sweep, and
    /// letters that a managed redrive is moving are someone's deliberate act.
    pub fn is_confirmed(&self) -> bool {
        let may_pass = matches!(
            self.reason,
            Reason::HeldElsewhere | Reason::MoveTaskRunning | Reason::Interrupted
        );
        self.not_archived > 0 && (!may_pass || self.sweeps > 1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    FifoGroupBlocked,
    InFlightCap,
    HeldElsewhere,
    OutOfTime,
    Interrupted,
    MoveTaskRunning,
    AnotherSweep,
    LooksLikeSource,
    QueueMissing,
    QueueForbidden,
    QueueFailed,
    ArchiveFailed,
}

impl Reason {
    /// Whether only `drain` can get past it.
    pub fn is_limit_of_keep(self) -> bool {
        matches!(self, Self::FifoGroupBlocked | Self::InFlightCap)
    }

    /// Whether it will go on until a person mends something.
    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::LooksLikeSource
                | Self::QueueMissing
                | Self::QueueForbidden
                | Self::QueueFailed
                | Self::ArchiveFailed
        )
    }

    pub fn explain(self) -> &'static str {
        match self {
            Self::FifoGroupBlocked => {
                "a FIFO queue shows only the first 10 letters of each group until they are deleted"
            }
            Self::InFlightCap => "SQS lets a reader hold only about 120,000 letters at once",
            Self::HeldElsewhere => {
                "SQS counts letters that it did not hand over; another reader may be holding them"
            }
            Self::OutOfTime => "the sweep ran out of time; the next one carries on",
            Self::Interrupted => "the sweep was interrupted",
            Self::MoveTaskRunning => "the sweep stood aside for a redrive that SQS is running",
            Self::AnotherSweep => "another sweep or a redrive is working on this queue",
            Self::LooksLikeSource => {
                "the queue has a redrive policy, so it is probably a live source queue, and each \
                 receive would spend an attempt; watch its dead-letter queue, or set \
                 DLO_ALLOW_REDRIVE_POLICY to true"
            }
            Self::QueueMissing => "the queue does not exist; check its name, account and Region",
            Self::QueueForbidden => {
                "access to the queue was denied; check the role, the queue's policy and its KMS key"
            }
            Self::QueueFailed => "a call to SQS failed",
            Self::ArchiveFailed => "the archive in S3 could not be read or written",
        }
    }
}
