//! Which incident a person should look at first.

use std::cmp::Reverse;

use dlo_model::{Moment, wording::quiet_label};
use jiff::{SignedDuration, Timestamp};

use crate::IncidentSummary;

/// Three sweeps.
const ARCHIVED_WITHIN: SignedDuration = SignedDuration::from_mins(15);
/// Retries can take an hour. A backlog that was only just archived is older, and is not arriving.
const SENT_WITHIN: SignedDuration = SignedDuration::from_hours(2);

/// Most urgent first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// SQS will soon delete a letter, or a drained one will close with age.
    Expiring,
    Arriving,
    Waiting,
    /// A mute or a rule keeps it quiet. It has the word for which.
    Quiet(&'static str),
    Closed,
}

impl IncidentSummary<'_> {
    pub fn urgency(&self, now: Timestamp) -> Urgency {
        let incident = self.incident;
        if self.open == 0 {
            Urgency::Closed
        } else if let Some(label) = quiet_label(self.ledger, self.id, now) {
            Urgency::Quiet(label)
        } else if incident.is_expiring(self.ledger.counts.retention, now) || incident.is_aging(now)
        {
            Urgency::Expiring
        } else if now < incident.last_archived_at.plus(ARCHIVED_WITHIN)
            && now < incident.last_sent_at.plus(SENT_WITHIN)
        {
            Urgency::Arriving
        } else {
            Urgency::Waiting
        }
    }

    /// When its first open letter expires from the queue, or closes with age.
    pub fn first_closes_at(&self) -> Option<Timestamp> {
        self.expires_at.into_iter().chain(self.incident.ages_at()).min()
    }

    /// Sorts the most urgent first: expiring ones by their time, and others by their open letters.
    pub fn rank(&self, now: Timestamp) -> impl Ord + use<> {
        let urgency = self.urgency(now);
        let closes_at = self.first_closes_at().filter(|_| urgency == Urgency::Expiring);
        (urgency, closes_at, Reverse((self.open, self.last_sent_at)))
    }
}
