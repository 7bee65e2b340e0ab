//! Time arithmetic that cannot overflow, because timestamps come from outside.

use jiff::{SignedDuration, Timestamp};

pub const MINUTE: SignedDuration = SignedDuration::from_mins(1);
pub const HOUR: SignedDuration = SignedDuration::from_hours(1);
pub const DAY: SignedDuration = SignedDuration::from_hours(24);

pub trait Moment {
    /// This time moved by `duration`, stopping at the ends of the calendar.
    #[must_use]
    fn plus(self, duration: SignedDuration) -> Self;

    /// The start of the `period` that this time falls in, counting from the Unix epoch.
    #[must_use]
    fn floor(self, period: SignedDuration) -> Self;
}

impl Moment for Timestamp {
    fn plus(self, duration: SignedDuration) -> Self {
        let limit = if duration.is_negative() { Self::MIN } else { Self::MAX };
        self.checked_add(duration).unwrap_or(limit)
    }

    fn floor(self, period: SignedDuration) -> Self {
        let second = self.as_second();
        Self::from_second(second - second.rem_euclid(period.as_secs().max(1))).unwrap_or(self)
    }
}
