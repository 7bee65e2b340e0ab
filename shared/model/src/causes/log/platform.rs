//! The lines that Lambda itself writes around an invocation.

use super::{
    cause::{Pattern, logged_error, pattern},
    entry::{Entry, Fields, string_at},
};
use crate::causes::LoggedError;

pub struct PlatformLine {
    pub request_id: Option<String>,
    pub phase: Phase,
    pub crash: Option<Crash>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The runtime is starting, outside any invocation.
    Init,
    Start,
    Running,
    /// `END` is not the last line, because the `REPORT` below it may tell of a timeout.
    Report,
}

/// In order of how much each explains. An old `REPORT` can follow a kill with a plain exit.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Crash {
    Other(String),
    OutOfMemory,
    Timeout,
}

impl Crash {
    /// The same words for every format, so that one cause stays one incident.
    pub fn error(&self) -> LoggedError {
        match self {
            Self::Timeout => logged_error(Some("Sandbox.Timedout"), "Task timed out"),
            Self::OutOfMemory => {
                logged_error(Some("Runtime.OutOfMemory"), "The function ran out of memory")
            }
            Self::Other(class) if class == "Runtime.ExitError" => {
                logged_error(Some(class), "The runtime exited")
            }
            Self::Other(class) => logged_error(Some(class), ""),
        }
    }

    fn of(status: Option<&str>, error_type: Option<&str>) -> Option<Self> {
        match (status, error_type) {
            (Some("timeout"), _) | (_, Some("Sandbox.Timedout")) => Some(Self::Timeout),
            (_, Some("Runtime.OutOfMemory")) => Some(Self::OutOfMemory),
            (_, Some(class)) => Some(Self::Other(class.to_owned())),
            (Some("error" | "failure"), None) => Some(Self::Other("Runtime.Unknown".to_owned())),
            _ => None,
        }
    }
}

static MARKER: Pattern = Pattern::new(|| {
    pattern(r"^(?:(START|END|REPORT) RequestId: ([0-9A-Za-z-]+)|INIT_START |INIT_REPORT )")
});
static STATUS: Pattern =
    Pattern::new(|| pattern(r"Status: ([a-z]+)(?:[ \t]+Error Type: ([A-Za-z.]+))?"));
static OLD_TIMEOUT: Pattern = Pattern::new(|| {
    pattern(r"^(?:[0-9T:.-]+Z )?([0-9a-f-]{36}) Task timed out after [0-9.]+ seconds")
});
static EXIT: Pattern =
    Pattern::new(|| pattern(r"^RequestId: ([0-9A-Za-z-]+) Error: Runtime exited(.*)"));

impl PlatformLine {
    pub fn of(entry: &Entry) -> Option<Self> {
        match &entry.fields {
            Some(fields) => Self::in_json(fields),
            None => Self::in_text(&entry.text),
        }
    }

    fn in_text(text: &str) -> Option<Self> {
        if let Some(marker) = MARKER.captures(text) {
            let phase = match marker.get(1).map(|word| word.as_str()) {
                Some("START") => Phase::Start,
                Some("REPORT") => Phase::Report,
                Some(_) => Phase::Running,
                None => Phase::Init,
            };
            let crash = STATUS.captures(text).and_then(|status| {
                Crash::of(Some(&status[1]), status.get(2).map(|class| class.as_str()))
            });
            let request_id = marker.get(2).map(|id| id.as_str().to_owned());
            return Some(Self { request_id, phase, crash });
        }
        let (found, crash) = if let Some(found) = OLD_TIMEOUT.captures(text) {
            (found, Crash::Timeout)
        } else {
            let found = EXIT.captures(text)?;
            let exit = Crash::Other("Runtime.ExitError".to_owned());
            let was_killed = found[2].contains("signal: killed");
            (found, if was_killed { Crash::OutOfMemory } else { exit })
        };
        Some(Self {
            request_id: Some(found[1].to_owned()),
            phase: Phase::Running,
            crash: Some(crash),
        })
    }

    fn in_json(fields: &Fields) -> Option<Self> {
        let phase = match string_at(fields, &["type"])?.strip_prefix("platform.")? {
            "start" => Phase::Start,
            "runtimeDone" => Phase::Running,
            "report" => Phase::Report,
            _ => Phase::Init,
        };
        let record = fields.get("record")?.as_object()?;
        Some(Self {
            request_id: string_at(record, &["requestId"]).map(str::to_owned),
            phase,
            crash: Crash::of(string_at(record, &["status"]), string_at(record, &["errorType"])),
        })
    }
}
