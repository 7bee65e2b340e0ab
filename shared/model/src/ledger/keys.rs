//! Where everything is in the bucket. No key is spelt anywhere else.
//!
//! ```text
//! letters/queue=<name>/date=<day>/<time>-<run>-<n>.jsonl.gz
//! actions/queue=<name>/<number>.json
//! actions/queue=<name>/job-<id>/{runner.json,edits.jsonl.gz}
//! ledgers/queue=<name>/{counts,tickets,chat,alerts}.json
//! ledgers/queue=<name>/{index,catalog,titles,evidence}/<revision>-<run>….gz
//! ledgers/stack/{budget,list,digest,storms,posts,format}.json
//! ```
//!
//! It is in the model because tickets link to the archive.

use jiff::Timestamp;
use strum::{Display, EnumString};

use super::{JobId, SegmentName};
use crate::QueueName;

/// Each is followed by a queue's name and a `/`.
pub const LETTERS: &str = "letters/queue=";
pub const LEDGERS: &str = "ledgers/queue=";
const SEGMENT_SUFFIX: &str = ".jsonl.gz";
const EDITS: &str = "edits.jsonl.gz";
const DAMAGED: &str = ".damaged-";

/// The queue of a folder that was listed under `prefix`.
pub fn queue_of(prefix: &str, folder: &str) -> Option<QueueName> {
    folder.strip_prefix(prefix)?.strip_suffix('/')?.parse().ok()
}

pub fn letters(queue: &QueueName) -> String {
    format!("{LETTERS}{queue}/")
}

/// The start of the names of that day's segments. It sorts just before them.
pub fn day(at: Timestamp) -> SegmentName {
    at.strftime("date=%Y-%m-%d/").to_string().into()
}

/// The start of the names of the segments that were begun in that millisecond.
pub fn moment(at: Timestamp) -> SegmentName {
    format!("{}{}", day(at), at.strftime("%H%M%S%3f")).into()
}

pub fn new_segment(at: Timestamp, run_id: &str, number: u64) -> SegmentName {
    format!("{}-{run_id}-{number:06}{SEGMENT_SUFFIX}", moment(at)).into()
}

pub fn segment(queue: &QueueName, name: &SegmentName) -> String {
    format!("{}{name}", letters(queue))
}

pub fn is_segment(key: &str) -> bool {
    key.starts_with(LETTERS) && key.ends_with(SEGMENT_SUFFIX)
}

/// The name of a segment or of a day's folder.
pub fn within_letters(queue: &QueueName, key: &str) -> Option<SegmentName> {
    let name = key.strip_prefix(&letters(queue))?;
    (name.ends_with(SEGMENT_SUFFIX) || name.ends_with('/')).then(|| name.to_owned().into())
}

/// Outside `ledgers/`, so that one lifecycle rule can expire the journal with the letters.
pub fn journal(queue: &QueueName) -> String {
    format!("actions/queue={queue}/")
}

/// The start of the folder of each of a queue's jobs.
pub fn jobs(queue: &QueueName) -> String {
    format!("{}job-", journal(queue))
}

pub fn action(queue: &QueueName, number: u64) -> String {
    format!("{}{number:010}.json", journal(queue))
}

pub fn action_number(key: &str) -> Option<u64> {
    key.rsplit('/').next()?.strip_suffix(".json")?.parse().ok()
}

/// Whose documents.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Queue(&'a QueueName),
    Job(&'a QueueName, JobId),
    Stack,
}

impl<'a> From<&'a QueueName> for Scope<'a> {
    fn from(queue: &'a QueueName) -> Self {
        Self::Queue(queue)
    }
}

pub fn ledger(scope: Scope<'_>) -> String {
    match scope {
        Scope::Queue(queue) => format!("{LEDGERS}{queue}/"),
        // Beside the journal, so that they expire with it.
        Scope::Job(queue, job) => format!("{}{job}/", jobs(queue)),
        Scope::Stack => "ledgers/stack/".to_owned(),
    }
}

pub fn document(scope: Scope<'_>, name: &str) -> String {
    format!("{}{name}.json", ledger(scope))
}

/// The edited letters that a job sends in place of the archived ones.
pub fn edits(queue: &QueueName, job: JobId) -> String {
    format!("{}{EDITS}", ledger(Scope::Job(queue, job)))
}

pub fn is_edits(key: &str) -> bool {
    key.ends_with(EDITS)
}

/// Where a damaged document is copied before it is replaced.
pub fn damaged_copy(key: &str, run_id: &str) -> String {
    format!("{key}{DAMAGED}{run_id}")
}

pub fn is_damaged_copy(key: &str) -> bool {
    key.contains(DAMAGED)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Folder {
    Index,
    Catalog,
    Titles,
    Evidence,
    /// Version 1's pages of seen ids.
    Seen,
}

/// An object of a ledger that is written once, and is current while the counts name it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LedgerObject {
    pub folder: Folder,
    pub name: String,
}

impl LedgerObject {
    pub fn new(folder: Folder, name: &str) -> Self {
        Self { folder, name: name.to_owned() }
    }

    /// The start of the names of the objects that a run writes for this revision of the counts.
    pub fn stem(revision: u64, run_id: &str) -> String {
        format!("{revision:012}-{run_id}")
    }

    pub fn of_key(queue: &QueueName, key: &str) -> Option<Self> {
        let (folder, name) = key.strip_prefix(&ledger(queue.into()))?.split_once('/')?;
        Some(Self::new(folder.parse().ok()?, name)).filter(|object| object.revision().is_some())
    }

    pub fn key(&self, queue: &QueueName) -> String {
        format!("{}{}/{}", ledger(queue.into()), self.folder, self.name)
    }

    pub fn revision(&self) -> Option<u64> {
        revision_in(&self.name)
    }
}

/// Of a name that begins with a [stem](LedgerObject::stem).
pub(crate) fn revision_in(name: &str) -> Option<u64> {
    name.split('-').next()?.parse().ok()
}
