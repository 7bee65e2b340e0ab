//! A place in the order in which letters were archived.

use std::{fmt, str::FromStr};

use dlo_model::ledger::{IndexEntry, SegmentName};
use jiff::Timestamp;

/// It stays valid while letters arrive, and holds nothing that a sender wrote.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub segment: SegmentName,
    sent_at: Timestamp,
    message_id: String,
}

impl Position {
    pub(super) fn of(entry: &IndexEntry) -> Self {
        Self {
            segment: entry.segment.clone(),
            sent_at: entry.sent_at,
            message_id: entry.message_id.clone(),
        }
    }

    /// Before every letter of the segment.
    pub(super) fn start_of(segment: &SegmentName) -> Self {
        Self { segment: segment.clone(), sent_at: Timestamp::MIN, message_id: String::new() }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}~{}~{}", self.segment, self.sent_at, self.message_id)
    }
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const INVALID: &str = "this is no place in a list of letters; start from its first page";
        let [segment, sent_at, message_id] = text.splitn(3, '~').collect::<Vec<_>>()[..] else {
            return Err(INVALID);
        };
        Ok(Self {
            segment: segment.to_owned().into(),
            sent_at: sent_at.parse().map_err(|_| INVALID)?,
            message_id: message_id.to_owned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_of_a_segment_survives_an_address() {
        let start =
            Position::start_of(&"date=2026-03-01/093000123-ab-000001.jsonl.gz".to_owned().into());
        assert_eq!(start.to_string().parse(), Ok(start));
    }
}
