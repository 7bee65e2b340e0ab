//! The addresses of a queue's pages. They hold names and ids, and nothing that a sender wrote.

use std::fmt::{self, Display};

use dlo_frontend::Place;
use dlo_model::{QueueName, ledger::IndexEntry};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct QueueAddress {
    pub place: Place,
    pub queue: QueueName,
}

impl QueueAddress {
    pub fn new(place: &Place, queue: &QueueName) -> Self {
        Self { place: place.clone(), queue: queue.clone() }
    }

    pub fn place_name(&self) -> String {
        place_name(&self.place)
    }

    pub fn incident(&self, id: impl Display) -> String {
        format!("{self}/incidents/{id}")
    }

    pub fn job(&self, id: impl Display) -> String {
        format!("{self}/jobs/{id}")
    }

    /// With no segment, the whole index may be read to find the letter.
    pub fn letter_by_id(&self, message_id: &str) -> String {
        format!("{self}/letters/{}", encode(message_id))
    }

    /// `part` is empty for the letter's own page, or else starts with a slash.
    pub fn letter(&self, entry: &IndexEntry, part: &str) -> String {
        let letter = self.letter_by_id(&entry.message_id);
        format!("{letter}{part}?segment={}", encode(&entry.segment.to_string()))
    }
}

impl Display for QueueAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "/queues/{}/{}", encode(&self.place_name()), self.queue)
    }
}

pub fn place_name(place: &Place) -> String {
    Some(place.to_string()).filter(|name| !name.is_empty()).unwrap_or_else(|| "default".to_owned())
}

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
