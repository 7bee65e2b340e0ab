//! The letters of one dead-letter queue that fail in one way, in numbers.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    Arrivals, CauseSource, DRAINED_OPEN_FOR, Hold, IncidentBasis, IndexEntry, JobId, Place, Status,
};
use crate::{IncidentId, Moment};

/// How long an incident stays in the ledger after its last letter closes.
pub const INCIDENT_KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const WARNING_TIME: SignedDuration = SignedDuration::from_hours(2 * 24);

/// Its words are in its [`super::Description`] and [`super::Evidence`].
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incident {
    pub basis: IncidentBasis,
    /// The name of the [`super::EvidenceBundle`] that has its evidence.
    pub evidence: Option<String>,
    /// It opened past the limit on incidents, because it had too many letters to stay hidden.
    pub is_promoted: bool,
    /// Its error turned out to be that older incident's, and its id is now an alias of that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<IncidentId>,

    pub opened_at: Timestamp,
    pub last_archived_at: Timestamp,
    pub first_sent_at: Timestamp,
    pub last_sent_at: Timestamp,
    pub arrivals: Arrivals,

    /// The sum of the next seven. A letter that came back counts once, under its newest attempt.
    pub letters: u64,
    /// Open, and still in the queue.
    pub kept: u64,
    /// Open, and only in the archive.
    pub drained: u64,
    pub redriven: u64,
    pub discarded: u64,
    pub left: u64,
    pub aged: u64,
    pub erased: u64,
    /// Earlier attempts of letters that came back.
    pub returned: u64,
    /// Letters that were filed here first, and are now in another incident.
    pub moved: u64,
    /// Of `letters`, those whose error the consumer logged with their id.
    pub seen: u64,
    /// Of `letters`, those that are here by inference.
    pub inferred: u64,

    pub oldest_kept_sent_at: Option<Timestamp>,
    pub oldest_drained_sent_at: Option<Timestamp>,
    /// When a letter last aged. Those that a migration or a rebuild finds aged are not news.
    pub last_aged_at: Option<Timestamp>,
    /// The latest redrives and discards, oldest first.
    pub handlings: Vec<Handling>,
    pub mute: Option<Mute>,
    /// What the queue's rules made of it at the last commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// When they last ceased to hold it back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub released_at: Option<Timestamp>,
    /// When a sweep first found no letter open.
    pub finished_at: Option<Timestamp>,
}

/// One run of `dlo redrive` or `dlo discard`, as it touched one incident.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handling {
    pub by: String,
    pub at: Timestamp,
    pub letters: u64,
    /// The destination's name. Null for a discard.
    pub redriven_to: Option<String>,
    /// It is news only once it has ended.
    pub is_under_way: bool,
    #[serde(default)]
    pub job: Option<JobId>,
    #[serde(default)]
    pub returns: Returns,
    /// When its letters had had the time to fail again, and the queue had been looked at since.
    #[serde(default)]
    pub concluded_at: Option<Timestamp>,
}

/// How many of a redrive's letters came back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Returns {
    pub same_error: u64,
    pub new_error: u64,
    pub cause_not_known: u64,
    /// Their cause is being looked up.
    pub awaited: u64,
}

impl Returns {
    pub fn total(&self) -> u64 {
        self.same_error + self.new_error + self.cause_not_known + self.awaited
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mute {
    pub by: String,
    pub at: Timestamp,
    pub until: Option<Timestamp>,
    /// The incident's busiest hour when it was muted. Chat is notified if the rate rises tenfold.
    pub per_hour: u64,
}

impl Incident {
    pub(crate) fn new(basis: IncidentBasis, sent_at: Timestamp, now: Timestamp) -> Self {
        Self {
            basis,
            evidence: None,
            is_promoted: false,
            merged_into: None,
            opened_at: now,
            last_archived_at: now,
            first_sent_at: sent_at,
            last_sent_at: sent_at,
            arrivals: Arrivals::default(),
            letters: 0,
            kept: 0,
            drained: 0,
            redriven: 0,
            discarded: 0,
            left: 0,
            aged: 0,
            erased: 0,
            returned: 0,
            moved: 0,
            seen: 0,
            inferred: 0,
            oldest_kept_sent_at: None,
            oldest_drained_sent_at: None,
            last_aged_at: None,
            handlings: Vec::new(),
            mute: None,
            hold: None,
            released_at: None,
            finished_at: None,
        }
    }

    /// How many letters still wait for a person.
    pub fn open(&self) -> u64 {
        self.kept + self.drained
    }

    /// Every message that was ever filed here. Unlike `letters`, it rises with each arrival.
    pub fn arrived(&self) -> u64 {
        self.letters + self.returned + self.moved
    }

    /// False if its letters have all moved to other incidents or been erased.
    pub fn has_letters_to_show(&self) -> bool {
        self.letters > self.erased
    }

    pub fn is_drill(&self) -> bool {
        self.basis == IncidentBasis::Drill
    }

    /// Whether it gathers letters that have nothing in common.
    pub fn is_catch_all(&self) -> bool {
        matches!(self.basis, IncidentBasis::Overflow | IncidentBasis::Undiagnosed)
    }

    pub fn mute_at(&self, now: Timestamp) -> Option<&Mute> {
        self.mute.as_ref().filter(|mute| mute.until.is_none_or(|until| now < until))
    }

    pub fn is_ignored(&self) -> bool {
        matches!(self.hold, Some(Hold::IgnoredId | Hold::IgnoredKind))
    }

    pub fn oldest_open_sent_at(&self) -> Option<Timestamp> {
        self.oldest_kept_sent_at.into_iter().chain(self.oldest_drained_sent_at).min()
    }

    /// Redrives and discards that have ended.
    pub fn handled_after(&self, after: Timestamp) -> impl Iterator<Item = &Handling> {
        self.handlings.iter().filter(move |it| it.at > after && !it.is_under_way)
    }

    /// Redrives whose outcome has become known.
    pub fn concluded_after(&self, after: Timestamp) -> impl Iterator<Item = &Handling> {
        self.handlings.iter().filter(move |it| it.concluded_at > Some(after))
    }

    /// When SQS will delete the oldest letter that is still in the queue.
    pub fn expires_at(&self, retention: SignedDuration) -> Option<Timestamp> {
        Some(self.oldest_kept_sent_at?.plus(retention))
    }

    /// When the oldest drained letter will close with age.
    pub fn ages_at(&self) -> Option<Timestamp> {
        Some(self.oldest_drained_sent_at?.plus(DRAINED_OPEN_FOR))
    }

    /// Whether it is time to warn that SQS will delete a letter.
    pub fn is_expiring(&self, retention: SignedDuration, now: Timestamp) -> bool {
        let warning_time = WARNING_TIME.min(retention / 4);
        self.expires_at(retention).is_some_and(|at| now.plus(warning_time) >= at)
    }

    /// Whether it is time to warn that a drained letter will close with age.
    pub fn is_aging(&self, now: Timestamp) -> bool {
        self.ages_at().is_some_and(|at| now.plus(WARNING_TIME) >= at)
    }

    pub(crate) fn note_arrival(&mut self, sent_at: Timestamp, now: Timestamp) {
        self.last_archived_at = self.last_archived_at.max(now);
        self.first_sent_at = self.first_sent_at.min(sent_at);
        self.last_sent_at = self.last_sent_at.max(sent_at);
        self.arrivals.add(sent_at);
    }

    /// False for a letter of an earlier incident with the same id, which has left the ledger.
    pub(crate) fn includes(&self, entry: &IndexEntry) -> bool {
        entry.sent_at >= self.first_sent_at
    }

    pub(crate) fn add(&mut self, entry: &IndexEntry) {
        *self.counter_of(entry) += 1;
        self.letters += u64::from(entry.status != Status::Returned);
        if let Some(counter) = self.cause_counter_of(entry) {
            *counter += 1;
        }
        if entry.status == Status::Open {
            self.finished_at = None;
        }
    }

    pub(crate) fn remove(&mut self, entry: &IndexEntry) {
        let counter = self.counter_of(entry);
        *counter = counter.saturating_sub(1);
        self.letters = self.letters.saturating_sub(u64::from(entry.status != Status::Returned));
        if let Some(counter) = self.cause_counter_of(entry) {
            *counter = counter.saturating_sub(1);
        }
    }

    fn cause_counter_of(&mut self, entry: &IndexEntry) -> Option<&mut u64> {
        match entry.cause {
            _ if entry.status == Status::Returned => None,
            CauseSource::Seen => Some(&mut self.seen),
            cause if cause.is_inferred() => Some(&mut self.inferred),
            _ => None,
        }
    }

    fn counter_of(&mut self, entry: &IndexEntry) -> &mut u64 {
        match entry.status {
            Status::Open if entry.place == Place::Queue => &mut self.kept,
            Status::Open => &mut self.drained,
            Status::Redriven => &mut self.redriven,
            Status::Returned => &mut self.returned,
            Status::Discarded => &mut self.discarded,
            Status::Left => &mut self.left,
            Status::Aged => &mut self.aged,
            Status::Erased => &mut self.erased,
        }
    }
}
