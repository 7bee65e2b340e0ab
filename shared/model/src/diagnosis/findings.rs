//! What the layers of a letter have said so far.
//!
//! A letter is read in two ways at once. The ledger knows an incident that has an error by the
//! fingerprint that version 1 gave it, so `released` must stay as that version read the letter,
//! mistakes included. `current` is what is reported. The methods here write to both, and so a new
//! or corrected rule calls those of `current` instead.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::reading::{Rank, join_error};
use super::{
    Trace,
    reading::{Reading, filled},
    stream_range::StreamRange,
};
use crate::{QueueName, QueueRef};

const ID_MAX_BYTES: usize = 128;

/// Something about a letter that a hint can rest on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clue {
    Throttled,
    ReceiptExpired,
    S3TestEvent,
    PayloadInStream,
    PayloadInS3,
    BehindInGroup,
}

impl Clue {
    pub(crate) fn in_error(error: &str) -> Option<Self> {
        const THROTTLED: [&str; 9] = [
            "throttl",
            "toomanyrequests",
            "too many requests",
            "rate exceeded",
            "rate limit",
            "throughputexceeded",
            "requestlimitexceeded",
            "slowdown",
            "zeroreservedconcurrency",
        ];
        let error = error.to_ascii_lowercase();
        if THROTTLED.iter().any(|sign| error.contains(sign)) {
            return Some(Self::Throttled);
        }
        error.contains("receipt handle has expired").then_some(Self::ReceiptExpired)
    }
}

#[derive(Default)]
pub struct Findings {
    pub current: Reading,
    pub released: Reading,
    pub envelopes: Vec<&'static str>,
    pub trace: Option<Trace>,
    pub request_id: Option<String>,
    pub clues: Vec<Clue>,
    pub stream_range: Option<StreamRange>,
    pub expires_at: Option<Timestamp>,
    pub failed_queue: Option<QueueName>,
    /// The bucket and the key that an extended client's pointer names.
    pub s3_pointer: Option<(String, String)>,
}

impl Findings {
    pub fn kind(&mut self, rank: Rank, kind: Option<&str>) {
        self.current.kind(rank, kind);
        self.released.kind(rank, kind);
    }

    pub fn error(&mut self, rank: Rank, class: Option<&str>, message: Option<&str>) {
        self.current.error(rank, class, message);
        self.released.error(rank, class, message);
    }

    /// A declared error, and the innermost one that it wraps.
    pub fn chain(&mut self, class: Option<&str>, message: Option<&str>, root: Option<&str>) {
        self.released.error(Rank::Declared, class, message);
        let chain = match (join_error(class, message), root) {
            (Some(wrapper), Some(root)) => Some(format!("{wrapper}\nCaused by: {root}")),
            (wrapper, _) => wrapper,
        };
        self.current.error(Rank::Declared, None, chain.as_deref());
    }

    pub fn target(&mut self, arn: Option<&str>) {
        self.current.target(arn);
        self.released.target(arn);
    }

    /// Takes a queue's name, URL or ARN.
    pub fn failed_queue(&mut self, queue: Option<&str>) {
        let name = || Some(queue?.parse::<QueueRef>().ok()?.name().clone());
        self.failed_queue = self.failed_queue.take().or_else(name);
    }

    pub fn trace(&mut self, header: Option<&str>) {
        self.trace = self.trace.take().or_else(|| Trace::read(header?));
    }

    pub fn request_id(&mut self, id: Option<&str>) {
        let id = filled(id).filter(|id| id.len() <= ID_MAX_BYTES);
        self.request_id = self.request_id.take().or(id.map(str::to_owned));
    }

    pub fn clue(&mut self, clue: Clue) {
        if !self.clues.contains(&clue) {
            self.clues.push(clue);
        }
    }
}
