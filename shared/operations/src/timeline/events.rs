//! What a timeline is made of.

use dlo_model::{
    IncidentId, QueueArn,
    ledger::{JobEnding, JobId},
};
use jiff::Timestamp;
use serde::Serialize;

/// Its JSON is that of `dlo report --incident --json`.
#[derive(Serialize)]
pub struct Timeline {
    pub id: IncidentId,
    pub title: String,
    pub queue_arn: QueueArn,
    pub letters: u64,
    pub open: u64,
    /// Oldest first.
    pub events: Vec<TimelineEvent>,
}

#[derive(Serialize)]
pub struct TimelineEvent {
    pub at: Timestamp,
    #[serde(flatten)]
    pub what: Milestone,
    /// How many letters it is about. Those of one job, or of one hour, are one event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub letters: Option<u64>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Milestone {
    /// The consumer's last deployment before the incident opened.
    Deployed {
        function: String,
    },
    FirstLetterSent,
    /// A letter was sent while none was open.
    CameAgain,
    LastLetterSent,
    Noticed,
    TicketOpened {
        url: String,
    },
    Muted {
        by: String,
    },
    Unmuted {
        by: String,
    },
    Redriven {
        by: String,
        to: String,
        job: Option<JobId>,
    },
    /// The time is when a sweep archived the first of them.
    Returned {
        job: Option<JobId>,
    },
    JobEnded {
        job: JobId,
        how: JobEnding,
    },
    Discarded {
        by: String,
    },
    Erased {
        by: String,
    },
    Left,
    Aged,
    NoneOpen,
    TicketClosed,
}
