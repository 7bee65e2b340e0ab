//! Stretches of time. Letters bring their own times, so no sum of them may overflow.

use jiff::{SignedDuration, Timestamp};

const MILLISECOND: SignedDuration = SignedDuration::from_millis(1);
const STEP_GROWTH: i32 = 4;

/// A stretch of time, with both of its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub from: Timestamp,
    pub to: Timestamp,
}

pub fn after(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

/// Logs takes no time before 1970.
pub fn before(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_sub(by).unwrap_or_default().max(Timestamp::UNIX_EPOCH)
}

impl Span {
    pub(crate) fn around(time: Timestamp, earlier: SignedDuration, later: SignedDuration) -> Self {
        Self::instant(time).widened(earlier, later)
    }

    pub(crate) fn instant(time: Timestamp) -> Self {
        Self { from: time, to: time }
    }

    pub(crate) fn widened(self, earlier: SignedDuration, later: SignedDuration) -> Self {
        let from = before(self.from, earlier);
        Self { from, to: after(self.to, later).max(from) }
    }

    /// The spans that follow this one until `limit` is passed, each longer than the last.
    pub(crate) fn steps_after(mut self, mut step: SignedDuration, limit: Timestamp) -> Vec<Self> {
        let mut steps = Vec::new();
        while self.to < limit {
            step = step.saturating_mul(STEP_GROWTH);
            self = Self { from: after(self.to, MILLISECOND), to: after(self.to, step) };
            steps.push(self);
        }
        steps
    }

    /// The same, back in time.
    pub(crate) fn steps_before(mut self, mut step: SignedDuration, limit: Timestamp) -> Vec<Self> {
        let mut steps = Vec::new();
        while self.from > limit {
            step = step.saturating_mul(STEP_GROWTH);
            self = Self { from: before(self.from, step), to: before(self.from, MILLISECOND) };
            steps.push(self);
        }
        steps
    }

    pub(crate) fn joined(self, other: Self) -> Self {
        Self { from: self.from.min(other.from), to: self.to.max(other.to) }
    }

    pub(crate) fn length(self) -> SignedDuration {
        self.to.duration_since(self.from)
    }

    pub(crate) fn holds(self, time: Timestamp) -> bool {
        (self.from..=self.to).contains(&time)
    }

    pub(crate) fn covers(self, other: Self) -> bool {
        self.holds(other.from) && self.holds(other.to)
    }
}
