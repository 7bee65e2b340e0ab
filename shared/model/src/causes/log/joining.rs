//! Putting together a trace that was logged as one event for each line.

use jiff::{SignedDuration, Timestamp};

use super::{
    cause::{Pattern, pattern},
    entry::Entry,
    phrases,
    prefix::Level,
    reading::LogEvent,
    trace::{self, TRACEBACK},
};

/// The longest entry, with its trace. A longer one loses its frames first, and then its end.
pub const MAX_TRACE_BYTES: usize = 512 * 1024;
/// A trace is written all at once, so a line that comes later than this is not part of it.
const MAX_PAUSE: SignedDuration = SignedDuration::from_secs(1);
/// Two threads that begin an error this close together may mix their lines.
const SIMULTANEOUS: SignedDuration = SignedDuration::from_millis(20);

/// What databases and pydantic put at the margin, below the first line of a message.
static DETAIL: Pattern = Pattern::new(|| {
    pattern(
        r"^(?:(?:DETAIL|HINT|CONTEXT|LINE [0-9]+): |\[(?:SQL|parameters): |\(Background on|\[stacktrace\]|[A-Za-z0-9_.]+$)",
    )
});

/// How far a trace has got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// An error was announced, or two tracebacks were linked.
    AwaitingTrace,
    /// In a Python traceback, which names its exception last.
    AwaitingException,
    Named,
}

struct OpenTrace {
    index: usize,
    stage: Stage,
    last_line_at: Timestamp,
    /// Another thread was also about to write a trace.
    is_contested: bool,
    /// The entry whose trace was still open when this one began.
    rival: Option<usize>,
}

#[derive(Default)]
struct Joiner {
    entries: Vec<Entry>,
    open: Option<OpenTrace>,
    /// The entry that the last line went to.
    last: usize,
}

pub fn entries(events: &[LogEvent]) -> Vec<Entry> {
    let mut joiner = Joiner::default();
    for event in events {
        joiner.add(Entry::of(event));
    }
    joiner.entries
}

impl Joiner {
    fn add(&mut self, line: Entry) {
        self.open.take_if(|open| line.at.duration_since(open.last_line_at) > MAX_PAUSE);
        if line.text.is_empty() {
            return;
        }
        if line.has_prefix() {
            self.begin(line);
        } else if let Some(stage) = self.stage_after(&line.text) {
            self.extend_trace(&line, stage);
        } else if is_indented(&line.text) && !self.entries.is_empty() {
            // The frames of a trace whose beginning is missing belong to nothing.
            if !trace::is_frame(&line.text) {
                self.append(self.last, &line.text);
            }
        } else {
            self.begin(line);
        }
    }

    /// Nothing, if `line` is not part of the open trace.
    fn stage_after(&self, line: &str) -> Option<Stage> {
        let open = self.open.as_ref()?;
        let follows_directly = self.last == open.index;
        let first = line.lines().next().unwrap_or_default();
        if trace::links_tracebacks(first) {
            return Some(Stage::AwaitingTrace);
        }
        match open.stage {
            Stage::AwaitingTrace if first == TRACEBACK => Some(stage_of(line)),
            Stage::AwaitingTrace if is_exception(first.trim_start()) => Some(Stage::Named),
            Stage::AwaitingException if is_indented(first) => Some(open.stage),
            Stage::AwaitingException if is_exception(first) || DETAIL.is_match(first) => {
                Some(Stage::Named)
            }
            Stage::AwaitingException if follows_directly && trace::has_head(first) => {
                Some(Stage::Named)
            }
            _ if trace::is_frame(first) || first.starts_with("Caused by: ") => Some(Stage::Named),
            _ if follows_directly && (is_indented(first) || DETAIL.is_match(first)) => {
                Some(open.stage)
            }
            _ => None,
        }
    }

    fn extend_trace(&mut self, line: &Entry, stage: Stage) {
        let Some(open) = &mut self.open else { return };
        let index = open.index;
        // Frames or a cause that come before the exception are the end of another trace.
        let is_stray = line.text.starts_with("Caused by: ") || line.text.starts_with("\tat ");
        if open.is_contested || (is_stray && open.stage == Stage::AwaitingTrace) {
            self.entries[index].is_tangled = true;
            if let Some(rival) = open.rival.filter(|_| is_stray) {
                self.entries[rival].is_tangled = true;
            }
        }
        open.stage = stage;
        open.last_line_at = line.at;
        self.append(index, &line.text);
    }

    fn append(&mut self, index: usize, line: &str) {
        let text = &mut self.entries[index].text;
        let limit = if trace::is_frame(line) { MAX_TRACE_BYTES / 2 } else { MAX_TRACE_BYTES };
        if text.len() + line.len() < limit {
            text.push('\n');
            text.push_str(line);
        }
        self.last = index;
    }

    fn begin(&mut self, entry: Entry) {
        let index = self.entries.len();
        let earlier = self.open.as_ref().map(|open| (open, &self.entries[open.index]));
        if may_have_trace(&entry) {
            let is_contested = earlier.is_some_and(|(open, earlier)| {
                let is_unfinished = open.stage != Stage::Named && earlier.has_prefix();
                let is_close = entry.at.duration_since(open.last_line_at) <= SIMULTANEOUS;
                let is_other_thread =
                    entry.has_prefix() && earlier.prefix.thread != entry.prefix.thread;
                is_close && is_unfinished && is_other_thread
            });
            let rival = earlier.map(|(open, _)| open.index);
            let stage = stage_of(entry.message());
            self.open =
                Some(OpenTrace { index, stage, last_line_at: entry.at, is_contested, rival });
        } else if earlier.is_some_and(|(open, earlier)| {
            open.stage == Stage::AwaitingTrace && earlier.prefix.thread == entry.prefix.thread
        }) {
            // The thread has moved on, so the next trace is about something else.
            self.open = None;
        }
        self.entries.push(entry);
        self.last = index;
    }
}

fn may_have_trace(entry: &Entry) -> bool {
    let message = entry.message();
    match entry.prefix.level {
        _ if entry.fields.is_some() => false,
        Some(Level::Info) => phrases::begins_with_failure(message),
        Some(Level::Warning | Level::Error) => true,
        None => {
            let first = message.lines().next().unwrap_or_default();
            first == TRACEBACK || is_exception(first) || phrases::tells_of_failure(first)
        }
    }
}

fn stage_of(message: &str) -> Stage {
    if message.ends_with(TRACEBACK) {
        Stage::AwaitingException
    } else if message.contains('\n') || is_exception(message) {
        Stage::Named
    } else {
        Stage::AwaitingTrace
    }
}

/// A qualified name counts too, because not every exception's name ends in `Error`.
fn is_exception(line: &str) -> bool {
    let name = line.split(": ").next().unwrap_or_default();
    trace::is_head(line) || (name.contains('.') && line.contains(": ") && trace::has_head(line))
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t', '}']) || line == "]"
}
