//! An incident's arrivals as bars, with its redrives and returns. Lengths are in percent.

#![expect(clippy::cast_precision_loss, reason = "a bar is drawn to a pixel at best")]

use std::collections::BTreeMap;

use dlo_model::{
    Moment, Safe, human,
    ledger::{Histogram, Incident},
};
use jiff::Timestamp;

/// So that one letter beside a flood can still be seen.
const LEAST_HEIGHT: f64 = 4.0;

pub struct Chart {
    /// For those who cannot see it.
    pub summary: String,
    pub bars: Vec<Bar>,
    pub marks: Vec<Mark>,
    pub starts_at: Safe,
    pub peak: Safe,
    pub bar_length: String,
}

pub struct Bar {
    pub x: f64,
    pub width: f64,
    pub height: f64,
    pub label: String,
}

/// The redrives that fall in one bar. A letter that comes back was sent when it was redriven.
pub struct Mark {
    pub x: f64,
    pub label: String,
    pub has_returns: bool,
}

impl Chart {
    pub fn of(incident: &Incident, bars: u8, now: Timestamp) -> Self {
        let histogram = incident.arrivals.until(now, bars);
        let peak = histogram.bars.iter().copied().max().unwrap_or(0);
        let slot = 100.0 / f64::from(bars);
        let bar = |(at, letters): (i32, &u64)| Bar {
            x: (f64::from(at) + 0.1) * slot,
            width: slot * 0.8,
            height: (100.0 * *letters as f64 / peak as f64).max(LEAST_HEIGHT),
            label: format!(
                "{} from {}",
                human::count(*letters, "letter"),
                human::time(histogram.starts_at.plus(histogram.bar_length * at))
            ),
        };
        let bar_length = match histogram.bar_length.as_mins() {
            1 => "1 minute".to_owned(),
            _ => human::duration(histogram.bar_length).to_string(),
        };
        Self {
            summary: format!(
                "Letters were sent from {} to {}, at most {} in {bar_length}",
                human::time(incident.first_sent_at),
                human::time(incident.last_sent_at),
                human::number(peak)
            ),
            bars: (0..)
                .zip(&histogram.bars)
                .filter(|(_, letters)| **letters > 0)
                .map(bar)
                .collect(),
            marks: marks(incident, &histogram, slot),
            starts_at: human::time(histogram.starts_at),
            peak: human::count(peak, "letter"),
            bar_length,
        }
    }
}

fn marks(incident: &Incident, histogram: &Histogram, slot: f64) -> Vec<Mark> {
    let mut by_bar = BTreeMap::<i64, (Timestamp, u64, u64)>::new();
    for redrive in incident.handlings.iter().filter(|it| it.redriven_to.is_some()) {
        let offset = redrive.at.duration_since(histogram.starts_at).as_secs();
        let bar = offset.max(0) / histogram.bar_length.as_secs();
        let (_, sent, returned) = by_bar.entry(bar).or_insert((redrive.at, 0, 0));
        *sent += redrive.letters;
        *returned += redrive.returns.total();
    }
    let mark = |(bar, (at, sent, returned)): (i64, (Timestamp, u64, u64))| {
        let (at, sent) = (human::time(at), human::count(sent, "letter"));
        let returns = match returned {
            0 => String::new(),
            _ => format!(", and {} came back", human::number(returned)),
        };
        Mark {
            x: ((bar as f64 + 0.5) * slot).min(100.0),
            label: format!("{at}: {sent} redriven{returns}"),
            has_returns: returned > 0,
        }
    };
    by_bar.into_iter().map(mark).collect()
}
