//! A beginning that the released version wrote, so that the storm strikes its migration.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use bytes::Bytes;
use dlo_fake::Condition;
use dlo_model::{
    Attribute, Letter,
    ledger::{Status, keys, plan::ticket::TicketStatus},
};
use dlo_trackers::Body;
use jiff::Timestamp;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::time::Instant;

use crate::stack::{BUCKET, Issue, JournalEntry, Role, SegmentPut, Stack, Trace};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../released/v1");

/// What the release did, and what became of its letters.
#[derive(Default)]
pub struct Released {
    pub trace: Trace,
    /// By message id, as the recording saw them in the queues.
    pub statuses: BTreeMap<String, Status>,
}

/// The queues, tickets and chat messages as the release left them.
#[derive(Deserialize)]
pub struct Recording {
    pub recorded_at: Timestamp,
    queues: BTreeMap<String, RecordedQueue>,
    issues: Vec<RecordedIssue>,
    chat: Vec<Value>,
}

#[derive(Deserialize)]
struct RecordedQueue {
    letters: Vec<RecordedLetter>,
}

#[derive(Deserialize)]
struct RecordedLetter {
    message_id: String,
    body: String,
    message_attributes: Vec<Attribute>,
    system_attributes: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct RecordedIssue {
    body: String,
}

#[derive(Deserialize)]
struct Truth {
    statuses: BTreeMap<String, Status>,
}

impl Recording {
    pub const QUEUES: [&'static str; 4] =
        ["orders-dlq", "payments-dlq", "emails-dlq", "stock-dlq.fifo"];

    pub fn read() -> Self {
        read_json("world.json")
    }

    /// Gives `stack` what the release left for the queue of the same name.
    pub fn restore(mut self, stack: &Stack) -> Released {
        for recorded in self.queues.remove(stack.dlq.as_str()).unwrap().letters {
            let RecordedLetter { message_id, body, message_attributes, system_attributes } =
                recorded;
            let letter = Letter { message_id, body, message_attributes, system_attributes };
            stack.with_dlq(|queue| queue.restore(letter));
        }
        let mut published = stack.published.lock().unwrap();
        published.issues.extend(self.issues.iter().map(RecordedIssue::to_issue));
        published.messages.extend(self.chat.iter().map(Value::to_string));
        let statuses = read_json::<Truth>("truth.json").statuses;
        Released { trace: restore_bucket(stack), statuses }
    }
}

impl RecordedIssue {
    fn to_issue(&self) -> Issue {
        // The first line is `<!-- dlo:incident ID -->`.
        let incident = self.body.split_whitespace().nth(2).unwrap().parse().unwrap();
        Issue {
            incident,
            body: Body::of_text(&self.body),
            comments: Vec::new(),
            status: TicketStatus::Open,
            created: Instant::now(),
        }
    }
}

fn restore_bucket(stack: &Stack) -> Trace {
    let root = Path::new(FIXTURE).join("bucket");
    let mut trace = Trace { role: Role::Release, ..Trace::default() };
    for path in files_under(&root) {
        let key = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        if key.contains("/queue=") && !key.contains(&format!("/queue={}/", stack.dlq)) {
            continue;
        }
        let (bytes, at) = (Bytes::from(fs::read(path).unwrap()), stack.cloud.now());
        stack.cloud.world().put(BUCKET, &key, bytes.clone(), Condition::None).unwrap();
        if key.starts_with(keys::LETTERS) {
            trace.segments.push(SegmentPut { key, bytes, at });
        } else if key.starts_with(&keys::journal(&stack.dlq)) {
            let action = serde_json::from_slice(&bytes).unwrap();
            trace.journal.push(JournalEntry { key, action, at });
        }
    }
    trace
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files: Vec<_> = entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect();
    files.sort();
    files
}

fn read_json<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&fs::read(Path::new(FIXTURE).join(name)).unwrap()).unwrap()
}
