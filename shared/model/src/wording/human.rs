//! Numbers, times and long text, as people read them.

use jiff::{SignedDuration, Timestamp};

use crate::Safe;
pub use crate::text::{clip, length};

/// `12,345`
pub fn number(value: u64) -> Safe {
    let mut digits = value.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    Safe::vouch(digits)
}

/// `1 letter`, `2 letters`
pub fn count(value: u64, noun: &'static str) -> Safe {
    let plural = if value == 1 { "" } else { "s" };
    Safe::vouch(format!("{} {noun}{plural}", number(value)))
}

/// `2026-03-01 09:30 UTC`
pub fn time(at: Timestamp) -> Safe {
    Safe::vouch(at.strftime("%Y-%m-%d %H:%M UTC").to_string())
}

/// `13 days`: rounded down, so that a deadline is never overstated.
pub fn duration(span: SignedDuration) -> Safe {
    match span.as_secs().unsigned_abs() {
        seconds @ 0..120 => count(seconds, "second"),
        seconds @ 120..7_200 => count(seconds / 60, "minute"),
        seconds @ 7_200..172_800 => count(seconds / 3_600, "hour"),
        seconds => count(seconds / 86_400, "day"),
    }
}

/// `▂··█`, with a dot for a count of zero.
pub fn sparkline(counts: &[u64]) -> Safe {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = counts.iter().copied().max().unwrap_or(0);
    let bar = |count: &u64| match count {
        0 => '·',
        _ => BARS[usize::try_from(count.saturating_mul(7) / peak).unwrap_or(7)],
    };
    Safe::vouch(counts.iter().map(bar).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_separated() {
        let shown = [0, 999, 1_000, 123_456, 1_234_567].map(|value| number(value).to_string());
        assert_eq!(shown, ["0", "999", "1,000", "123,456", "1,234,567"]);
    }

    #[test]
    fn a_sparkline_shows_bursts_and_gaps() {
        assert_eq!(sparkline(&[1, 0, 0, 7]).as_str(), "▂··█");
    }
}
