//! One invocation's identity, clock and deadline.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("ran out of time")]
pub struct OutOfTime;

/// Time is counted from the start on Tokio's clock, which tests can pause and which never jumps.
#[derive(Debug, Clone, Copy)]
pub struct Run {
    id: u64,
    started_at: Timestamp,
    started: Instant,
    deadline: Instant,
}

impl Run {
    pub fn new(id: u64, now: Timestamp, allowed: Duration) -> Self {
        let started = Instant::now();
        Self { id, started_at: now, started, deadline: started + allowed }
    }

    /// A run with a random id, by the wall clock.
    #[expect(clippy::disallowed_methods, reason = "the one place that reads the wall clock")]
    pub fn begin(allowed: Duration) -> Self {
        Self::new(fastrand::u64(..), Timestamp::now(), allowed)
    }

    /// Unlike Lambda's request id, it differs between the retries of one event.
    pub fn id(&self) -> String {
        format!("{:016x}", self.id)
    }

    /// A run with the same clock and deadline, and an id that differs for each `number`.
    #[must_use]
    pub fn sibling(&self, number: u64) -> Self {
        Self { id: self.id.wrapping_add(number), ..*self }
    }

    pub fn now(&self) -> Timestamp {
        self.at(Instant::now())
    }

    pub fn deadline(&self) -> Timestamp {
        self.at(self.deadline)
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// The same run, ending within `allowed` from now.
    #[must_use]
    pub fn at_most(&self, allowed: Duration) -> Self {
        Self { deadline: self.deadline.min(Instant::now() + allowed), ..*self }
    }

    /// The same run, ending `reserve` earlier.
    #[must_use]
    pub fn leaving(&self, reserve: Duration) -> Self {
        self.at_most(self.remaining().saturating_sub(reserve))
    }

    /// Abandons `work` at the deadline.
    pub async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, OutOfTime> {
        tokio::time::timeout_at(self.deadline, work).await.map_err(|_| OutOfTime)
    }

    fn at(&self, instant: Instant) -> Timestamp {
        self.started_at.checked_add(instant - self.started).unwrap_or(Timestamp::MAX)
    }
}
