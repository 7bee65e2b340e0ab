//! A letter in a list.

use dlo_frontend::words::inert;
use dlo_model::{
    Record,
    diagnosis::{Contents, Payload},
    human,
    ledger::Status,
};
use dlo_operations::browse::ShownLetter;

use super::{Badge, exact_time};
use crate::address::QueueAddress;

const PREVIEW_MAX_CHARS: usize = 200;

pub struct LetterRow {
    pub address: String,
    pub message_id: String,
    pub sent: String,
    pub badge: Badge,
    pub is_open: bool,
    pub preview: String,
}

impl LetterRow {
    pub fn new(ShownLetter { entry, record }: &ShownLetter, queue: &QueueAddress) -> Self {
        Self {
            address: queue.letter(entry, ""),
            message_id: entry.message_id.clone(),
            sent: exact_time(entry.sent_at),
            badge: Badge::of_status(entry.status),
            is_open: entry.status == Status::Open,
            preview: match record {
                Some(record) => preview(record),
                None if entry.is_erased() => "(erased)".to_owned(),
                None => "(the archive no longer has it)".to_owned(),
            },
        }
    }
}

impl Badge {
    pub fn of_status(status: Status) -> Self {
        let tone = match status {
            Status::Open => "info",
            Status::Redriven => "good",
            Status::Returned => "bad",
            Status::Discarded | Status::Left | Status::Aged | Status::Erased => "quiet",
        };
        Self::new(status.to_string(), tone)
    }
}

fn preview(record: &Record<'_>) -> String {
    let contents = Contents::of(&record.letter());
    let text = match contents.payload {
        Payload::Json(json) => json.to_string(),
        Payload::Text(text) => text.replace(['\r', '\n', '\t'], " "),
        Payload::Binary(_) | Payload::Unopened => format!("({})", contents.form.describe()),
    };
    inert(&human::clip(&text, PREVIEW_MAX_CHARS))
}
