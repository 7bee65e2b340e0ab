//! A moment, both exactly and as a distance from now.

use dlo_frontend::words;
use dlo_model::human;
use jiff::Timestamp;

pub struct Time {
    pub machine: String,
    pub exact: String,
    /// `5 minutes ago`, `in 13 days`
    pub relative: String,
}

impl Time {
    pub fn new(at: Timestamp, now: Timestamp) -> Self {
        let distance = human::duration(now.duration_since(at));
        Self {
            machine: format!("{at:.0}"),
            exact: exact_time(at),
            relative: if at > now { format!("in {distance}") } else { format!("{distance} ago") },
        }
    }
}

/// In UTC, as tickets and the terminal have it, so that they can be compared.
pub fn exact_time(at: Timestamp) -> String {
    format!("{} UTC", words::time(at))
}
