//! The numbers of a report, which add up from incidents to queues and to owners.

use std::{iter::Sum, ops::AddAssign};

use jiff::SignedDuration;
use serde::{Serialize, Serializer, ser::SerializeStruct};

use crate::ledger::Status;

/// The letters that were sent in the period, by their status now, as `dlo letters --status` has them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Statuses {
    /// The sum of the next six.
    pub letters: u64,
    pub open: u64,
    pub redriven: u64,
    pub discarded: u64,
    pub left: u64,
    pub aged: u64,
    pub erased: u64,
    /// Earlier attempts of letters that came back.
    pub returned: u64,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Figures {
    #[serde(flatten)]
    pub statuses: Statuses,
    /// Those that have such letters.
    pub incidents: u64,
    /// Incidents whose first letter was sent in the period.
    pub new_causes: u64,
    /// Incidents that had no open letter, and got one again in the period.
    pub returning_causes: u64,
    /// From an incident's first letter, for the tickets that were opened in the period.
    pub time_to_ticket: Durations,
    /// From the first letter until a person had handled the last, if that was in the period.
    pub time_to_resolution: Durations,
    /// The letters that were sent back in the period, and how many of them have come back.
    pub sent_back: u64,
    pub came_back: u64,
    /// Whenever they were sent.
    pub open_now: u64,
    /// Of those, the ones that SQS will delete, or that will close with age, within a week.
    pub expiring: u64,
    /// Letters that closed in the period with no one acting, whenever they were sent.
    pub aged_unhandled: u64,
    pub left_unhandled: u64,
}

/// In ascending order. Its JSON has their number, their median and the longest.
#[derive(Debug, Clone, Default)]
pub struct Durations(Vec<SignedDuration>);

impl Statuses {
    pub(super) fn add_letter(&mut self, status: Status) {
        self.letters += u64::from(status != Status::Returned);
        *match status {
            Status::Open => &mut self.open,
            Status::Redriven => &mut self.redriven,
            Status::Returned => &mut self.returned,
            Status::Discarded => &mut self.discarded,
            Status::Left => &mut self.left,
            Status::Aged => &mut self.aged,
            Status::Erased => &mut self.erased,
        } += 1;
    }
}

impl Figures {
    /// Whether nothing happened in the period, and nothing waits.
    pub fn is_quiet(&self) -> bool {
        let closed = self.aged_unhandled + self.left_unhandled + self.sent_back;
        self.incidents + self.open_now + closed == 0 && self.time_to_resolution.0.is_empty()
    }
}

impl Durations {
    /// Clocks differ, so a duration that is below zero counts as zero.
    pub(super) fn push(&mut self, duration: SignedDuration) {
        let duration = duration.max(SignedDuration::ZERO);
        self.0.insert(self.0.partition_point(|other| *other < duration), duration);
    }

    /// Of an even number, the longer of the two in the middle.
    pub fn median(&self) -> Option<SignedDuration> {
        self.0.get(self.0.len() / 2).copied()
    }

    pub fn longest(&self) -> Option<SignedDuration> {
        self.0.last().copied()
    }
}

impl Serialize for Durations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Durations", 3)?;
        fields.serialize_field("count", &self.0.len())?;
        fields.serialize_field("median_seconds", &self.median().map(|it| it.as_secs()))?;
        fields.serialize_field("longest_seconds", &self.longest().map(|it| it.as_secs()))?;
        fields.end()
    }
}

impl AddAssign<&Self> for Figures {
    fn add_assign(&mut self, other: &Self) {
        let (statuses, others) = (&mut self.statuses, &other.statuses);
        statuses.letters += others.letters;
        statuses.open += others.open;
        statuses.redriven += others.redriven;
        statuses.discarded += others.discarded;
        statuses.left += others.left;
        statuses.aged += others.aged;
        statuses.erased += others.erased;
        statuses.returned += others.returned;
        self.incidents += other.incidents;
        self.new_causes += other.new_causes;
        self.returning_causes += other.returning_causes;
        other.time_to_ticket.0.iter().for_each(|it| self.time_to_ticket.push(*it));
        other.time_to_resolution.0.iter().for_each(|it| self.time_to_resolution.push(*it));
        self.sent_back += other.sent_back;
        self.came_back += other.came_back;
        self.open_now += other.open_now;
        self.expiring += other.expiring;
        self.aged_unhandled += other.aged_unhandled;
        self.left_unhandled += other.left_unhandled;
    }
}

impl<'f> Sum<&'f Self> for Figures {
    fn sum<I: Iterator<Item = &'f Self>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|figures| total += figures);
        total
    }
}
