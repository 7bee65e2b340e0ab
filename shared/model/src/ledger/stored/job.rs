//! A redrive or a discard, as the counts have it. The journal has its terms and its letters.

use std::{fmt, str::FromStr};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::LedgerDocument;
use crate::Moment;

/// A runner takes a turn at least twice a minute, so after this it has gone.
const ATTENDED_FOR: SignedDuration = SignedDuration::from_mins(2);

/// Eight hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct JobId(u32);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub by: String,
    pub approved_at: Timestamp,
    /// The number of the journal's entry that has its terms and its letters.
    pub approval: u64,
    /// No page of the index from before this revision of the counts has a letter that came back
    /// from it. A job that is read from the journal has zero, since rebuilt counts can begin lower.
    #[serde(default)]
    pub first_revision: u64,
    /// The ARNs that it may send to. A discard has none.
    pub destinations: Vec<String>,
    /// How many were approved by name.
    pub letters: u64,
    /// How many have been sent or discarded.
    pub handled: u64,
    pub returned: u64,
    /// How many waves have been sent in full, and so can be watched.
    pub waves_sent: u32,
    pub waves_passed: u32,
    pub last_handled_at: Option<Timestamp>,
    /// How long a letter takes to fail again. Nothing, if its return could not be seen.
    pub retry_cycle: Option<SignedDuration>,
    /// Who has asked its runner to stop.
    pub cancelled_by: Option<String>,
    pub end: Option<JobEnd>,
    /// When its runner last took a turn. Nothing, once that has said that it stops.
    pub attended_at: Option<Timestamp>,
    /// Whether its incidents have been given its outcome, as far as it has got.
    pub is_concluded: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct JobEnd {
    pub at: Timestamp,
    pub how: JobEnding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobEnding {
    /// Every wave passed.
    Passed,
    /// Everything within reach was handled, and nothing was watched.
    Done,
    CameBack,
    ErrorsLogged,
    Inconclusive,
    Cancelled,
    /// It was paused, and a later job took some of its letters.
    Replaced,
}

/// The document whose lease says who runs a job. It holds nothing else.
#[derive(Default, Serialize, Deserialize)]
pub struct JobRunner {}

impl LedgerDocument for JobRunner {
    const NAME: &'static str = "runner";
    const VERSION: u32 = 1;
}

impl Job {
    pub fn is_under_way(&self, now: Timestamp) -> bool {
        self.end.is_none() && self.attended_at.is_some_and(|at| now < at.plus(ATTENDED_FOR))
    }

    /// The letters that have been sent since the last wave passed.
    pub fn letters_in_wave(&self) -> u64 {
        self.handled.saturating_sub(letters_through(self.waves_passed))
    }

    /// How many more make the present wave whole.
    pub fn room_in_wave(&self) -> u64 {
        letters_through(self.waves_passed + 1).saturating_sub(self.handled)
    }

    /// How many letters have been sent in this wave. The first is number 1.
    pub fn letters_of_wave(&self, wave: u32) -> u64 {
        self.handled
            .min(letters_through(wave))
            .saturating_sub(letters_through(wave.saturating_sub(1)))
    }

    /// From when a letter that has not come back counts as processed. Nothing, if none ever does.
    pub fn outcome_at(&self) -> Option<Timestamp> {
        let after_retries = self.last_handled_at?.plus(self.retry_cycle?);
        match self.end {
            Some(JobEnd { how: JobEnding::Passed, at }) => Some(at),
            // Its letters may still be waiting for a consumer.
            Some(JobEnd { how: JobEnding::Inconclusive, .. }) => None,
            _ => Some(after_retries),
        }
    }

    /// Whether a sweep would now tell its incidents something.
    pub fn is_owed_a_sweep(&self, now: Timestamp) -> bool {
        !self.is_concluded
            && !self.is_under_way(now)
            && self.outcome_at().is_none_or(|at| now >= at)
    }
}

/// How many letters have been sent by the end of so many waves: 1, 11, 111 and so on.
fn letters_through(waves: u32) -> u64 {
    (0..waves).fold(0, |letters: u64, _| letters.saturating_mul(10).saturating_add(1))
}

impl From<u32> for JobId {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl FromStr for JobId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = u32::from_str_radix(text, 16).ok().filter(|_| text.len() == 8);
        number.map(Self).ok_or("a job's id of eight hex digits")
    }
}

impl TryFrom<String> for JobId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<JobId> for String {
    fn from(id: JobId) -> Self {
        id.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wave_is_ten_times_the_last() {
        assert_eq!([0, 1, 2, 3, 4].map(letters_through), [0, 1, 11, 111, 1_111]);
        assert_eq!(letters_through(99), u64::MAX);
    }
}
