//! When an incident had open letters. A second episode means that its cause came back.

use jiff::Timestamp;

use crate::ledger::{IndexEntry, Status};

/// From when a letter was sent until none was open any more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Episode {
    pub began_at: Timestamp,
    /// [`Timestamp::MAX`], while a letter is open.
    ended_at: Timestamp,
    /// Whether a person handled its last letter, which did not just leave or age.
    was_resolved: bool,
    begins_with_return: bool,
}

impl Episode {
    pub fn of(entry: &IndexEntry) -> Self {
        let is_open = entry.status == Status::Open;
        let closed_at = entry.closed_at.unwrap_or(entry.sent_at).max(entry.sent_at);
        Self {
            began_at: entry.sent_at,
            ended_at: if is_open { Timestamp::MAX } else { closed_at },
            was_resolved: entry.outcome().is_handled() && entry.closed_at.is_some(),
            begins_with_return: entry.previous_attempt.is_some(),
        }
    }

    pub fn ended_at(&self) -> Option<Timestamp> {
        Some(self.ended_at).filter(|at| *at < Timestamp::MAX)
    }

    pub fn resolved_at(&self) -> Option<Timestamp> {
        self.ended_at().filter(|_| self.was_resolved)
    }

    /// Makes one of those that overlap, and leaves them in order. It may be given only a part.
    pub fn merge_overlapping(episodes: &mut Vec<Self>) {
        Self::merge(episodes, |earlier, later| later.began_at <= earlier.ended_at);
    }

    /// For all of an incident's. A redrive that failed has ended nothing, although no letter was
    /// open until it came back.
    pub fn merge_all(episodes: &mut Vec<Self>) {
        Self::merge(episodes, |earlier, later| {
            later.began_at <= earlier.ended_at || later.begins_with_return
        });
    }

    fn merge(episodes: &mut Vec<Self>, is_one: impl Fn(&Self, &Self) -> bool) {
        episodes.sort_unstable_by_key(|episode| episode.began_at);
        episodes.dedup_by(|later, earlier| {
            let is_one = is_one(earlier, later);
            if is_one && later.ended_at > earlier.ended_at {
                earlier.ended_at = later.ended_at;
                earlier.was_resolved = later.was_resolved;
            }
            is_one
        });
    }
}
