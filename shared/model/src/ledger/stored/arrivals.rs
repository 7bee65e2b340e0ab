//! When an incident's letters were sent. SQS does not record when they were dead-lettered.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const MAX_BUCKETS: i64 = 48;
const HOURS_KEPT: usize = 24;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrivals {
    /// A bucket is two to the power of this many minutes, and widens as the incident ages.
    scale: u8,
    buckets: BTreeMap<i64, u64>,
    /// The latest hours that had any letters.
    hours: BTreeMap<i64, u64>,
}

/// Letters by when they were sent, in bars of equal length.
pub struct Histogram {
    pub starts_at: Timestamp,
    pub bar_length: SignedDuration,
    pub bars: Vec<u64>,
}

impl Arrivals {
    pub(crate) fn add(&mut self, sent_at: Timestamp) {
        let minute = sent_at.as_second().div_euclid(60);
        *self.hours.entry(minute.div_euclid(60)).or_default() += 1;
        if self.hours.len() > HOURS_KEPT {
            self.hours.pop_first();
        }
        *self.buckets.entry(minute >> self.scale.min(62)).or_default() += 1;
        while self.width() > MAX_BUCKETS {
            self.widen();
        }
    }

    pub fn busiest_hour(&self) -> u64 {
        self.hours.values().copied().max().unwrap_or(0)
    }

    /// At most `max_bars` counts from the first letter to the last, and the time that each covers.
    pub fn histogram(&self, max_bars: u8) -> (Vec<u64>, SignedDuration) {
        let mut fitted = self.clone();
        fitted.fit(max_bars);
        let first = fitted.buckets.keys().next().copied().unwrap_or(0);
        let bars = (0..fitted.width()).map(|offset| fitted.letters_in(first + offset)).collect();
        (bars, fitted.bucket_length())
    }

    /// Exactly `bars` counts that end with the present, so that a quiet since the last letter shows.
    pub fn until(&self, now: Timestamp, bars: u8) -> Histogram {
        let mut fitted = self.clone();
        fitted.buckets.entry(now.as_second().div_euclid(60) >> self.scale.min(62)).or_default();
        fitted.fit(bars);
        let last = fitted.buckets.keys().next_back().copied().unwrap_or(0);
        let first = last - i64::from(bars) + 1;
        let start = first.saturating_mul(fitted.bucket_length().as_secs());
        Histogram {
            starts_at: Timestamp::from_second(start).unwrap_or(Timestamp::MIN),
            bar_length: fitted.bucket_length(),
            bars: (first..=last).map(|bucket| fitted.letters_in(bucket)).collect(),
        }
    }

    fn letters_in(&self, bucket: i64) -> u64 {
        self.buckets.get(&bucket).copied().unwrap_or(0)
    }

    fn bucket_length(&self) -> SignedDuration {
        SignedDuration::from_mins(1 << self.scale.min(40))
    }

    fn fit(&mut self, max_bars: u8) {
        while self.width() > i64::from(max_bars.max(2)) {
            self.widen();
        }
    }

    fn width(&self) -> i64 {
        let ends = self.buckets.keys().next().zip(self.buckets.keys().next_back());
        ends.map_or(0, |(first, last)| last.saturating_sub(*first).saturating_add(1))
    }

    fn widen(&mut self) {
        self.scale = self.scale.saturating_add(1);
        for (bucket, letters) in std::mem::take(&mut self.buckets) {
            *self.buckets.entry(bucket >> 1).or_default() += letters;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_minutes(minutes: impl IntoIterator<Item = i64>) -> Arrivals {
        let mut arrivals = Arrivals::default();
        for minute in minutes {
            arrivals.add(Timestamp::from_second(minute * 60).unwrap());
        }
        arrivals
    }

    #[test]
    fn a_histogram_shows_bursts_and_gaps() {
        let (bars, each) = at_minutes([0, 3, 3, 3, 3, 3, 3, 3]).histogram(10);
        assert_eq!((bars, each.as_mins()), (vec![1, 0, 0, 7], 1));
    }

    #[test]
    fn a_year_takes_no_more_room_than_two_days_and_loses_no_letter() {
        let year = at_minutes((0..8_760).map(|hour| hour * 60));
        assert!(year.buckets.len() <= 48 && year.hours.len() == 24);
        assert_eq!(year.buckets.values().sum::<u64>(), 8_760);
        assert_eq!(year.busiest_hour(), 1);
    }

    #[test]
    fn bars_that_end_with_the_present_show_the_quiet_since_the_last_letter() {
        let at = |time: &str| format!("2026-03-01T{time}:00Z").parse::<Timestamp>().unwrap();
        let mut arrivals = Arrivals::default();
        ["09:00", "09:01", "09:02"].into_iter().for_each(|time| arrivals.add(at(time)));
        let histogram = arrivals.until(at("09:09"), 6);
        assert_eq!(histogram.bars, [0, 2, 1, 0, 0, 0]);
        assert_eq!((histogram.starts_at, histogram.bar_length.as_mins()), (at("08:58"), 2));
    }
}
