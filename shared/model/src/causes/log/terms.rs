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
