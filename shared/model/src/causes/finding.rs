//! What a search of the consumer's log found for one letter.

use jiff::Timestamp;

/// The root cause of one logged failure. It is raw, and can quote anybody's values.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoggedError {
    /// The exception's type, such as `psycopg2.errors.UndefinedTable`, if the log names one.
    pub class: Option<String>,
    /// `Type: message`, with no time, level, logger, id or stack frame.
    pub text: String,
}

/// A letter's part in a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The error is its own. A timeout or a lack of memory belongs to every letter of the batch.
    Own,
    /// Another letter of its batch threw the error.
    Bystander,
    /// Its batch failed, and the log does not show which letter threw.
    InBatch,
}

/// What ties an error to a letter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    /// Its message id or its job's id, in the error's event, thread or invocation.
    Id,
    /// An id from its payload that no other letter has. This is an inference.
    PayloadId,
    /// The invocation began when the letter was received. This is an inference.
    Time,
}

#[derive(Clone)]
pub struct Finding {
    pub error: LoggedError,
    pub logged_at: Timestamp,
    pub role: Role,
    pub tie: Tie,
}
