//! What a person approved: the terms of a job, and exactly which letters.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::SegmentName;
use crate::LetterKey;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub choice: Choice,
    /// Nothing, for a discard.
    pub pace: Option<Pace>,
    pub planned_at: Timestamp,
    /// The ARNs that the plan named.
    pub destinations: Vec<String>,
    pub retry_cycle: Option<SignedDuration>,
    /// In the order in which they are handled.
    pub letters: Vec<ApprovedLetters>,
    pub reach: Reach,
}

/// Which letters were asked for, and where they go. The same command makes the same choice.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// The ARN of `--to`.
    pub to: Option<String>,
    pub source: ChoiceSource,
    pub incidents: Vec<String>,
    pub message_ids: Vec<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub grep: Option<String>,
    pub paths: Vec<String>,
    pub limit: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChoiceSource {
    #[default]
    Open,
    Archive,
    /// With a digest of the edits, which are stored beside the journal.
    Edited(LetterKey),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Pace {
    pub per_second: f64,
    pub waves: Waves,
    pub max_returns: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Waves {
    None,
    /// Each is watched for as long as a letter needs to fail again, at most.
    WaitInFull,
    WaitAtMost(std::time::Duration),
}

/// Neighbours in one segment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ApprovedLetters {
    pub segment: SegmentName,
    pub chosen_as: ChosenAs,
    pub keys: Vec<LetterKey>,
}

/// What a letter was when it was chosen, and so what a person agreed to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChosenAs {
    Open,
    /// It left the queue or aged, so someone may have redriven it already.
    Closed,
    Discarded,
}

/// What the plan saw of the queue.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Reach {
    /// How many letters it had, within reach or not.
    pub depth: u64,
    /// Those that SQS did not hand over. On FIFO, the job takes them too if they match.
    pub out_of_reach: u64,
    /// How many of the approved letters were in it.
    pub in_queue: u64,
}

impl Choice {
    /// The filters that can quote a letter.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.grep.iter().chain(&self.paths).map(String::as_str)
    }
}

impl Approval {
    pub fn keys(&self) -> impl Iterator<Item = LetterKey> {
        self.letters.iter().flat_map(|neighbours| neighbours.keys.iter().copied())
    }
}
