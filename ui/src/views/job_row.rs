//! A redrive or a discard in a list.

use dlo_frontend::{Place, words};
use dlo_model::ledger::JobEnding;
use dlo_operations::{JobSummary, Stage};
use jiff::Timestamp;

use super::{Badge, Time};
use crate::address::QueueAddress;

pub struct JobRow {
    pub address: String,
    pub queue: QueueAddress,
    /// `Redrive 7c1e09aa`
    pub name: String,
    pub badge: Badge,
    pub state: String,
    pub progress: String,
    pub handled: u64,
    pub letters: u64,
    pub approved_by: String,
    pub approved: Time,
}

impl JobRow {
    pub fn new(job: &JobSummary, place: &Place, now: Timestamp) -> Self {
        let queue = QueueAddress::new(place, job.queue_arn.name());
        let kind = if job.destinations.is_empty() { "Discard" } else { "Redrive" };
        Self {
            address: queue.job(job.id),
            queue,
            name: format!("{kind} {}", job.id),
            badge: match (job.state, job.ending) {
                (Stage::Running, _) => Badge::new("running", "info"),
                (Stage::Paused, _) => Badge::new("paused", "warn"),
                (_, Some(JobEnding::Passed | JobEnding::Done)) => Badge::new("ended", "good"),
                (_, Some(JobEnding::Cancelled | JobEnding::Replaced)) => {
                    Badge::new("stopped", "quiet")
                }
                _ => Badge::new("stopped", "bad"),
            },
            state: words::job::state(job),
            progress: words::job::progress(job),
            handled: job.handled,
            letters: job.letters.max(job.handled),
            approved_by: job.approved_by.clone(),
            approved: Time::new(job.approved_at, now),
        }
    }
}
