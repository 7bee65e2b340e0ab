//! When a run must end, with the clock that measures it and the run's id.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("ran out of time")]
pub struct OutOfTime;

/// Time is counted from the start on Tokio's clock, which tests can pause and which never jumps.
#[derive(Debug, Clone, Copy)]
pub struct Deadline {
    run_id: u64,
    started_at: Timestamp,
    started: Instant,
    ends: Instant,
}

impl Deadline {
    pub fn new(run_id: u64, now: Timestamp, allowed: Duration) -> Self {
        let started = Instant::now();
        Self { run_id, started_at: now, started, ends: started + allowed }
    }

    /// Begins a run with a random id, by the wall clock.
    #[expect(clippy::disallowed_methods, reason = "the one place that reads the wall clock")]
    pub fn begin(allowed: Duration) -> Self {
        Self::new(fastrand::u64(..), Timestamp::now(), allowed)
    }

    /// Unlike Lambda's request id, it differs between the retries of one event.
    pub fn run_id(&self) -> String {
        format!("{:016x}", self.run_id)
    }

    /// Half of the run's id, for a name that people type.
    #[expect(clippy::cast_possible_truncation, reason = "the low half is the one wanted")]
    pub fn short_id(&self) -> u32 {
        self.run_id as u32
    }

    /// The same clock and deadline, with a run id that differs for each `number`.
    #[must_use]
    pub fn sibling(&self, number: u64) -> Self {
        Self { run_id: self.run_id.wrapping_add(number), ..*self }
    }

    pub fn now(&self) -> Timestamp {
        self.timestamp_of(Instant::now())
    }

    /// When the time is up.
    pub fn at(&self) -> Timestamp {
        self.timestamp_of(self.ends)
    }

    pub fn remaining(&self) -> Duration {
        self.ends.saturating_duration_since(Instant::now())
    }

    /// This deadline or `allowed` from now, whichever comes first.
    #[must_use]
    pub fn at_most(&self, allowed: Duration) -> Self {
        Self { ends: self.ends.min(Instant::now() + allowed), ..*self }
    }

    /// A deadline `reserve` before this one.
    #[must_use]
    pub fn leaving(&self, reserve: Duration) -> Self {
        self.at_most(self.remaining().saturating_sub(reserve))
    }

    /// Abandons `work` at the deadline.
    pub async fn limit<T>(&self, work: impl Future<Output = T>) -> Result<T, OutOfTime> {
        tokio::time::timeout_at(self.ends, work).await.map_err(|_| OutOfTime)
    }

    fn timestamp_of(&self, instant: Instant) -> Timestamp {
        self.started_at.checked_add(instant - self.started).unwrap_or(Timestamp::MAX)
    }
}
