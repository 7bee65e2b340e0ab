//! Learns how long after some moments their failed invocations usually begin. For one function
//! that delay varies little, but it includes the difference between two clocks.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use crate::span::{Span, after};

/// Fewer moments than this show no habit.
pub const MIN_MOMENTS: usize = 10;
/// The delays that are considered are divided into this many steps.
const STEPS: u32 = 300;
/// The share of the moments that must have a failure at the usual delay, beyond those by chance.
const MIN_SHARE: f64 = 0.7;
/// A step is worth including if it adds this share of the moments.
const MIN_STEP_SHARE: f64 = 0.005;
/// The share of the moments that may have another's failure in place of their own.
const MAX_HIDDEN_EXCEPTIONS: f64 = 0.025;

/// The delays from one length to another. Either can be negative.
#[derive(Clone, Copy)]
pub struct Delays {
    pub from: SignedDuration,
    pub to: SignedDuration,
}

impl Delays {
    pub const fn millis(from: i64, to: i64) -> Self {
        Self { from: SignedDuration::from_millis(from), to: SignedDuration::from_millis(to) }
    }

    pub fn after(self, moment: Timestamp) -> Span {
        Span::around(moment, -self.from, self.to)
    }
}

#[derive(Clone, Copy)]
pub enum Habit {
    TooFewToTell,
    /// Failures follow the moments at no particular delay.
    Scattered,
    /// The moments are so evenly spaced, or so often late, that their neighbours' failures fit too.
    Ambiguous,
    Usual {
        delays: Delays,
        /// The share of the moments whose own failure began at some other time.
        exceptions: f64,
    },
}

/// Each sample is a moment, with the starts of the failures that are `considered` for it.
pub fn learn(samples: &[(Timestamp, Vec<Timestamp>)], considered: Delays) -> Habit {
    if samples.len() < MIN_MOMENTS {
        return Habit::TooFewToTell;
    }
    let step = (considered.to - considered.from) / STEPS.cast_signed();
    let counts = Counts::of(samples, considered.from, step);
    let delay = |steps: u32| considered.from + step * steps.cast_signed();
    let distance = |steps: &Range<u32>| delay(steps.start).abs();
    let ranges = (0..STEPS).flat_map(|from| (from + 1..=STEPS).map(move |to| from..to));
    let best = ranges.max_by(|one, other| {
        let by_worth = counts.worth(one).total_cmp(&counts.worth(other));
        by_worth.then_with(|| distance(other).cmp(&distance(one)))
    });
    let Some(best) = best.filter(|best| counts.stands_out(best)) else { return Habit::Scattered };

    let width = best.end - best.start;
    let others = (0..=STEPS - width).map(|from| from..from + width);
    let others: Vec<_> = others.filter(|it| it.end <= best.start || it.start >= best.end).collect();
    let missed = counts.moments_with(0, &best);
    let is_as_likely = |other: &Range<u32>| {
        let theirs = counts.moments_with(0, other);
        // An outage's first letter has no failure before its own, while retries follow its last.
        let fits_as_well =
            if other.start < best.start { theirs <= missed } else { theirs < missed };
        fits_as_well || distance(other) < distance(&best)
    };
    if others.iter().any(|other| counts.stands_out(other) && is_as_likely(other)) {
        return Habit::Ambiguous;
    }
    // An exception shows only when no other failure happens to take its place.
    let would_show =
        f64::from(counts.moments_with(1, &best)) / (counts.moments - f64::from(missed));
    let exceptions = f64::from(missed) / counts.moments / would_show.max(f64::EPSILON);
    if exceptions * (1.0 - would_show) > MAX_HIDDEN_EXCEPTIONS {
        return Habit::Ambiguous;
    }
    Habit::Usual { delays: Delays { from: delay(best.start), to: delay(best.end) }, exceptions }
}

/// How many failures began in each step.
struct Counts {
    moments: f64,
    /// For each moment, the steps of its failures.
    steps: Vec<Vec<u32>>,
    /// For each step, the failures in all the steps before it.
    totals: Vec<f64>,
    /// The failures that a step has by chance.
    by_chance: f64,
}

impl Counts {
    fn of(
        samples: &[(Timestamp, Vec<Timestamp>)],
        from: SignedDuration,
        step: SignedDuration,
    ) -> Self {
        let mut counts = vec![0.0; STEPS as usize];
        let (mut steps, mut moments) = (Vec::new(), 0.0);
        for (moment, starts) in samples {
            let step_of = |start: &Timestamp| {
                let delay = start.duration_since(after(*moment, from));
                u32::try_from(delay.as_nanos() / step.as_nanos()).ok().filter(|it| *it < STEPS)
            };
            let own: Vec<_> = starts.iter().filter_map(step_of).collect();
            for &step in &own {
                counts[step as usize] += 1.0;
            }
            steps.push(own);
            moments += 1.0;
        }
        let mut totals = vec![0.0_f64];
        for (step, count) in counts.iter().enumerate() {
            totals.push(totals[step] + count);
        }
        // Each moment has one failure of its own, at most.
        let by_chance = (totals[STEPS as usize] - moments).max(0.0) / f64::from(STEPS);
        Self { moments, steps, totals, by_chance }
    }

    fn beyond_chance(&self, steps: &Range<u32>) -> f64 {
        let count = self.totals[steps.end as usize] - self.totals[steps.start as usize];
        count - self.by_chance * f64::from(steps.end - steps.start)
    }

    /// A range gains by the failures that it explains, and loses by its width.
    fn worth(&self, steps: &Range<u32>) -> f64 {
        let step_cost = self.moments * MIN_STEP_SHARE;
        self.beyond_chance(steps).min(self.moments) - step_cost * f64::from(steps.end - steps.start)
    }

    /// Chance alone seldom gives a count that is off by four times its square root.
    fn stands_out(&self, steps: &Range<u32>) -> bool {
        let noise = 4.0 * (self.by_chance * f64::from(steps.end - steps.start)).sqrt();
        self.beyond_chance(steps) >= noise.max(self.moments * MIN_SHARE)
    }

    fn moments_with(&self, failures: usize, steps: &Range<u32>) -> u32 {
        let count = |own: &Vec<u32>| own.iter().filter(|step| steps.contains(step)).count();
        self.steps.iter().map(|own| u32::from(count(own) == failures)).sum()
    }
}
