//! An incident in a list.

use dlo_model::{Safe, human, links::Link};
use dlo_operations::{IncidentSummary, Urgency};
use jiff::Timestamp;

use super::{Chart, Time};
use crate::address::QueueAddress;

const BARS: u8 = 24;

pub struct IncidentRow {
    pub address: String,
    pub queue: QueueAddress,
    pub place: Option<String>,
    pub id: String,
    pub title: String,
    pub badge: Badge,
    pub open: Safe,
    pub letters: Safe,
    pub chart: Chart,
    pub last_sent: Time,
    /// When its first open letter expires from the queue, or closes with age.
    pub expiry: Option<Time>,
    pub owner: Option<String>,
    /// Its key, and its address if that is one for the web.
    pub ticket: Option<(String, Option<Link>)>,
}

pub struct Badge {
    pub text: String,
    /// A class of the style sheet.
    pub tone: &'static str,
}

impl Badge {
    pub fn new(text: impl Into<String>, tone: &'static str) -> Self {
        Self { text: text.into(), tone }
    }
}

impl IncidentRow {
    pub fn new(summary: &IncidentSummary<'_>, queue: QueueAddress, now: Timestamp) -> Self {
        let ticket = summary.ticket.as_ref();
        Self {
            address: queue.incident(summary.id),
            queue,
            place: summary.place.clone(),
            id: summary.id.to_string(),
            title: summary.title.clone(),
            badge: match summary.urgency(now) {
                Urgency::Expiring => Badge::new("expiring", "bad"),
                Urgency::Arriving => Badge::new("arriving", "warn"),
                Urgency::Waiting => Badge::new("open", "info"),
                Urgency::Quiet(why) => Badge::new(why, "quiet"),
                Urgency::Closed => Badge::new("closed", "good"),
            },
            open: human::number(summary.open),
            letters: human::number(summary.letters),
            chart: Chart::of(summary.incident, BARS, now),
            last_sent: Time::new(summary.last_sent_at, now),
            expiry: summary.first_closes_at().map(|at| Time::new(at, now)),
            owner: summary.ledger.counts.profile.owner.clone(),
            ticket: ticket.map(|it| (it.key.to_owned(), Link::parse(it.url))),
        }
    }
}
