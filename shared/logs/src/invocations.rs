//! Where Lambda's invocations begin and end, whether or not they fail.

use dlo_model::causes::log::LogEvent;
use jiff::Timestamp;

/// A JSON record of the platform gives its type within this many bytes.
const RECORD_HEAD_BYTES: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Running,
    Ended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    Start,
    End,
}

/// What the platform logged in a stretch of one stream.
#[derive(Default)]
pub struct Invocations {
    pub starts: Vec<(Timestamp, Progress)>,
    pub first_end: Option<Timestamp>,
    pub last_end: Option<Timestamp>,
}

impl Invocations {
    pub fn of(events: &[LogEvent]) -> Self {
        let mut found = Self::default();
        for event in events {
            let Some(marker) = Marker::of(&event.text) else { continue };
            // A stream runs one invocation at a time, so a start also ends the one before.
            if let Some((_, progress)) = found.starts.last_mut() {
                *progress = Progress::Ended;
            }
            if marker == Marker::Start {
                found.starts.push((event.at, Progress::Running));
            } else {
                found.first_end.get_or_insert(event.at);
                found.last_end = Some(event.at);
            }
        }
        found
    }

    pub fn running_since(&self) -> Option<Timestamp> {
        self.starts.last().filter(|(_, progress)| *progress == Progress::Running).map(|it| it.0)
    }
}

/// Leaves out each invocation that begins and ends with no line that `matters`. Most of a log is
/// such invocations, and reading them would take most of a search's time.
pub fn without_healthy(events: &[LogEvent], matters: impl Fn(&str) -> bool) -> Vec<LogEvent> {
    let is = |event: Option<&LogEvent>, marker| {
        event.and_then(|it| Marker::of(&it.text)) == Some(marker)
    };
    let says_nothing = |events: &[LogEvent]| !events.iter().any(|event| matters(&event.text));
    let parts = events.split_inclusive(|event| Marker::of(&event.text) == Some(Marker::End));
    let is_healthy = |part: &[LogEvent]| {
        let is_whole = is(part.first(), Marker::Start) && is(part.last(), Marker::End);
        (is_whole || part.len() == events.len()) && says_nothing(part)
    };
    parts.filter(|part| !is_healthy(part)).flatten().cloned().collect()
}

impl Marker {
    fn of(text: &str) -> Option<Self> {
        let is_json = text.starts_with('{');
        let head = &text[..text.floor_char_boundary(RECORD_HEAD_BYTES)];
        if head.starts_with("START RequestId:") || (is_json && head.contains("\"platform.start\""))
        {
            Some(Self::Start)
        } else if head.starts_with("REPORT RequestId:")
            || (is_json && head.contains("\"platform.report\""))
        {
            Some(Self::End)
        } else {
            None
        }
    }
}
