//! One line of the index. The index is the truth about a letter, and its segment is the evidence.

use std::{fmt, sync::Arc};

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::Offset};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::JobId;
use crate::{IncidentId, LetterKey, Record};

/// A drained letter stays open for as long as SQS could have kept it.
pub const DRAINED_OPEN_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

/// It holds ids and times, and nothing that a sender wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub v: u32,
    pub message_id: String,
    /// The copy that counts. A crash can leave another in a second segment.
    pub segment: SegmentName,
    pub incident_id: IncidentId,
    pub cause: CauseSource,
    pub sent_at: Timestamp,
    pub status: Status,
    pub place: Place,
    /// When it stopped being open, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<Timestamp>,
    /// The entry of the journal that redrove or discarded it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<u64>,
    /// The job that did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobId>,
    /// The id that its redriven copy was given, and so the id of the next attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_as: Option<Box<str>>,
    /// The message id of the attempt before this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_attempt: Option<Box<str>>,
    /// Set with `previous_attempt`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub return_of: Option<Box<ReturnOf>>,
    /// The letter was found in a segment with no record of what became of it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_assumed: bool,
    /// The entry of the journal that erased it. An attempt that came back stays `returned`, so
    /// that its letter still counts once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub erasure: Option<u64>,
    /// For an erased letter that was not open any more, the status that it had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_as: Option<Status>,
}

/// The redrive that a letter came back from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReturnOf {
    pub job: Option<JobId>,
    /// The incident of the attempt before.
    pub incident: IncidentId,
    /// It is the very message that we sent, so any error in it is the old one.
    pub is_our_copy: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Status {
    /// It waits for a person.
    Open,
    Redriven,
    /// It was redriven and dead-lettered again. The new attempt has an entry of its own.
    Returned,
    Discarded,
    /// Gone from the queue by a purge, expiry or someone else's redrive: they look alike.
    Left,
    /// Drained, and not handled in [`DRAINED_OPEN_FOR`].
    Aged,
    /// Taken out of the archive at a person's request.
    Erased,
}

/// Whether the dead-letter queue still has the letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// It is in the queue, on purpose.
    Queue,
    /// It is ours to delete, and SQS has not confirmed that.
    Deleting,
    Archive,
}

/// Why a letter is in its incident.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseSource {
    /// The letter carries its error.
    Letter,
    /// No cause is known, so it is filed by its shape.
    Unknown,
    /// Nobody is told of it until it has been looked up in the consumer's log.
    Awaited,
    /// It has been told of with no cause, and is still to be looked up.
    Pending,
    /// Its error was logged with its id.
    Seen,
    /// From the time of its first receive, or from an id in its payload.
    Inferred,
    /// Inferred from a sample of its flood, and still to be looked up.
    Presumed,
}

impl CauseSource {
    pub fn is_inferred(self) -> bool {
        matches!(self, Self::Inferred | Self::Presumed)
    }
}

impl IndexEntry {
    pub const VERSION: u32 = 2;

    /// An open letter that is in the queue, under the incident that it was first filed in.
    pub fn of(record: &Record<'_>, segment: SegmentName) -> Self {
        Self {
            cause: if record.error.is_some() { CauseSource::Letter } else { CauseSource::Unknown },
            ..Self::new(&record.message_id, segment, record.incident_id, record.sent_at)
        }
    }

    pub fn new(
        message_id: &str,
        segment: SegmentName,
        incident_id: IncidentId,
        sent_at: Timestamp,
    ) -> Self {
        Self {
            v: Self::VERSION,
            message_id: message_id.to_owned(),
            segment,
            incident_id,
            cause: CauseSource::Unknown,
            sent_at,
            status: Status::Open,
            place: Place::Queue,
            closed_at: None,
            action: None,
            job: None,
            sent_as: None,
            previous_attempt: None,
            return_of: None,
            is_assumed: false,
            erasure: None,
            closed_as: None,
        }
    }

    pub fn key(&self) -> LetterKey {
        LetterKey::of(&self.message_id)
    }

    /// The ids that a person may know it by: its own, and that of its redriven copy.
    pub fn message_ids(&self) -> impl Iterator<Item = &str> {
        [self.message_id.as_str()].into_iter().chain(self.sent_as.as_deref())
    }

    /// Whether the archive has no copy of it, on purpose.
    pub fn is_erased(&self) -> bool {
        self.erasure.is_some()
    }

    /// What happened to it at `closed_at`. An erasure afterwards does not change that.
    pub fn outcome(&self) -> Status {
        self.closed_as.filter(|_| self.status == Status::Erased).unwrap_or(self.status)
    }

    /// The id of its redriven copy, unless that has come back already.
    pub fn expected_return(&self) -> Option<&str> {
        self.sent_as.as_deref().filter(|_| matches!(self.status, Status::Redriven | Status::Erased))
    }

    pub fn is_kept(&self) -> bool {
        self.status == Status::Open && self.place == Place::Queue
    }

    pub fn is_drained(&self) -> bool {
        self.status == Status::Open && self.place != Place::Queue
    }

    /// Whether it has been told of, and later sweeps go on looking it up.
    pub fn is_unconfirmed(&self) -> bool {
        self.status == Status::Open
            && matches!(self.cause, CauseSource::Pending | CauseSource::Presumed)
    }

    pub fn may_be_queued(&self) -> bool {
        self.place != Place::Archive
    }
}

impl Status {
    /// Whether a person has sent it, given up on it or erased it.
    pub fn is_handled(self) -> bool {
        matches!(self, Self::Redriven | Self::Returned | Self::Discarded | Self::Erased)
    }
}

/// A segment's key within its queue's folder. Names sort by the time they were written.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "String")]
pub struct SegmentName(Arc<str>);

impl SegmentName {
    /// As its name says: `date=2026-03-01/093000123-…`.
    pub fn begun_at(&self) -> Option<Timestamp> {
        let to_the_second = self.0.get(.."date=2026-03-01/093000".len())?;
        let time = DateTime::strptime("date=%Y-%m-%d/%H%M%S", to_the_second).ok()?;
        Offset::UTC.to_timestamp(time).ok()
    }
}

impl From<String> for SegmentName {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for SegmentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Serialize for SegmentName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}
