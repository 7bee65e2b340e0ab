//! What a stretch of one log stream says.

use jiff::Timestamp;

use crate::causes::{LoggedError, Role};

/// Has no `Debug`, because consumers log their payloads.
#[derive(Clone)]
pub struct LogEvent {
    pub at: Timestamp,
    pub text: String,
}

/// Each list is oldest first.
#[derive(Default)]
pub struct Reading {
    pub attempts: Vec<Attempt>,
    pub failed_invocations: Vec<FailedInvocation>,
    pub errors: Vec<ErrorEvent>,
}

/// One try at the message that has a wanted id.
pub struct Attempt {
    pub id: String,
    /// When the id was last logged in this try.
    pub at: Timestamp,
    pub outcome: Outcome,
}

pub enum Outcome {
    Failed(Role, LoggedError),
    NoError,
    /// The stretch ends before its Lambda invocation does.
    Unfinished,
}

/// A Lambda invocation that threw, timed out or crashed. One that only logged an error is not.
pub struct FailedInvocation {
    /// Nothing, if the stretch begins inside it.
    pub started_at: Option<Timestamp>,
    pub failed_at: Timestamp,
    pub error: LoggedError,
    /// The message ids that it logged, wanted or not.
    pub ids: Vec<String>,
    /// The one of them that threw, if the log shows that.
    pub culprit: Option<String>,
}

/// Any error, whatever it was about.
pub struct ErrorEvent {
    pub at: Timestamp,
    pub error: LoggedError,
    /// The wanted ids that its own lines hold.
    pub ids: Vec<String>,
}
