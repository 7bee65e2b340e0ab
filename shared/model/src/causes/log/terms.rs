//! Case-sensitive substrings for a CloudWatch Logs filter of the form `?"a" ?"b"`.

/// One of these is in some event of every failed invocation, and of nearly every logged error.
pub const ERROR_TERMS: &[&str] = &[
    "ERROR",
    "Error",
    "error",
    "Exception",
    "Traceback",
    "Caused by",
    "FATAL",
    "fatal",
    "CRITICAL",
    "fail",
    "Fail",
    "FAIL",
    "panic",
    "timed out",
    "timeout",
    "java.lang.",
];

/// One of these is in some event of every failed invocation. Some runtimes report a throw just
/// as they report a logged error, so a match does not prove that the invocation failed.
pub const FAILED_INVOCATION_TERMS: &[&str] = &[
    "ERROR",
    "errorType",
    "Exception",
    "java.lang.",
    "Error Type:",
    "Runtime.",
    "Runtime exited",
    "Task timed out",
    "timeout",
];
