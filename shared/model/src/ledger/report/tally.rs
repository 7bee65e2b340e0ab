//! Counting one page of the index for a report. The pages' tallies are then added up.

use std::{collections::BTreeMap, iter::Sum};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::{Episode, Figures};
use crate::{
    IncidentId, Moment,
    ledger::{Counts, DRAINED_OPEN_FOR, IndexEntry, JobId, Status},
};

/// Whatever expires before the next weekly review must be in this one.
pub const EXPIRING_WITHIN: SignedDuration = WEEK;
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Period {
    pub since: Timestamp,
    /// The first moment after it.
    pub until: Timestamp,
}

impl Period {
    pub fn week_before(until: Timestamp) -> Self {
        Self { since: until.plus(-WEEK), until }
    }

    pub fn contains(self, at: Timestamp) -> bool {
        (self.since..self.until).contains(&at)
    }
}

#[derive(Default)]
pub struct Tally {
    /// An incident and its aliases are one.
    pub(super) incidents: BTreeMap<IncidentId, IncidentTally>,
    /// Managed moves and version 1's redrives have no job.
    pub(super) redrives: BTreeMap<Option<JobId>, RedriveTally>,
}

#[derive(Default)]
pub(super) struct IncidentTally {
    pub figures: Figures,
    pub first_expiry: Option<Timestamp>,
    pub episodes: Vec<Episode>,
}

#[derive(Default)]
pub(super) struct RedriveTally {
    pub sent: u64,
    pub came_back: u64,
    pub began_at: Option<Timestamp>,
}

impl Tally {
    pub fn of(page: &[IndexEntry], counts: &Counts, period: Period, now: Timestamp) -> Self {
        let mut tally = Self::default();
        for entry in page {
            let incident = tally.incidents.entry(counts.surviving(entry.incident_id)).or_default();
            incident.episodes.push(Episode::of(entry));
            if period.contains(entry.sent_at) {
                incident.figures.statuses.add_letter(entry.status);
            }
            if entry.status == Status::Open {
                let open_for = if entry.is_kept() { counts.retention } else { DRAINED_OPEN_FOR };
                incident.add_open(entry.sent_at.plus(open_for), now);
            }
            if entry.closed_at.is_some_and(|at| period.contains(at)) {
                incident.add_closed(entry);
                if was_sent(entry) {
                    let came_back = u64::from(entry.status == Status::Returned);
                    let one = RedriveTally { sent: 1, came_back, began_at: entry.closed_at };
                    tally.redrives.entry(entry.job).or_default().add(&one);
                }
            }
        }
        for incident in tally.incidents.values_mut() {
            Episode::merge_overlapping(&mut incident.episodes);
            incident.episodes.shrink_to_fit();
        }
        tally
    }
}

impl IncidentTally {
    fn add_open(&mut self, expires_at: Timestamp, now: Timestamp) {
        self.figures.open_now += 1;
        self.figures.expiring += u64::from(expires_at < now.plus(EXPIRING_WITHIN));
        self.first_expiry = earliest(self.first_expiry, Some(expires_at));
    }

    fn add_closed(&mut self, entry: &IndexEntry) {
        self.figures.aged_unhandled += u64::from(entry.outcome() == Status::Aged);
        self.figures.left_unhandled += u64::from(entry.outcome() == Status::Left);
        self.figures.sent_back += u64::from(was_sent(entry));
        self.figures.came_back += u64::from(entry.status == Status::Returned);
    }
}

impl RedriveTally {
    fn add(&mut self, other: &Self) {
        self.sent += other.sent;
        self.came_back += other.came_back;
        self.began_at = earliest(self.began_at, other.began_at);
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(pages: I) -> Self {
        let mut total = Self::default();
        for page in pages {
            for (id, on_page) in page.incidents {
                let incident = total.incidents.entry(id).or_default();
                incident.figures += &on_page.figures;
                incident.first_expiry = earliest(incident.first_expiry, on_page.first_expiry);
                incident.episodes.extend(on_page.episodes);
            }
            for (job, on_page) in page.redrives {
                total.redrives.entry(job).or_default().add(&on_page);
            }
        }
        total
    }
}

fn was_sent(entry: &IndexEntry) -> bool {
    matches!(entry.outcome(), Status::Redriven | Status::Returned)
}

fn earliest(one: Option<Timestamp>, other: Option<Timestamp>) -> Option<Timestamp> {
    one.into_iter().chain(other).min()
}
