//! Outside text, times and durations, as every result writes them.

use std::{fmt::Write, time::Duration};

use dlo_model::{Safe, human};

/// Spells out what a terminal would obey, and what would turn the text around.
/// The spelling is JSON's, so JSON stays the same value.
pub fn inert(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(inert, "\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert
}

/// `2026-03-01 09:30:15`, in UTC, for a list in which the seconds tell the order.
pub fn time(at: jiff::Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub fn duration(duration: Duration) -> Safe {
    human::duration(duration.try_into().unwrap_or(jiff::SignedDuration::MAX))
}

pub fn letters(count: u64) -> Safe {
    human::count(count, "letter")
}
