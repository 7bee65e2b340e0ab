//! The words that tell what the word beside them is.

use crate::diagnosis::token;

#[rustfmt::skip]
mod lists {
    pub const BEFORE_CODES: &[&str] = &[
        "code", "errcode", "errno", "error_code", "errorcode", "errortype", "error_type", "hresult",
        "http", "http_status", "httpstatus", "signal", "sqlstate", "status", "status_code", "statuscode",
    ];
    /// They come before `code`, and make it data.
    pub const NOT_ERROR_CODES: &[&str] = &[
        "access", "area", "bank", "country", "coupon", "currency", "customer", "discount", "gift",
        "invite", "item", "language", "post", "postal", "product", "promo", "referral", "sort",
        "tax", "tracking", "verification", "voucher", "zip",
    ];
    pub const BEFORE_STATUSES: &[&str] =
        &["answered", "error", "got", "received", "replied", "responded", "response", "returned", "with"];
    /// The first words of reason phrases. Their capitals tell `404 Not Found` from `order 404 not found`.
    pub const STATUS_PHRASES: &[&str] = &[
        "Bad", "Client", "Conflict", "Forbidden", "Gateway", "Gone", "Internal", "Method", "Not",
        "Payload", "Payment", "Precondition", "Request", "Server", "Service", "Too", "Unauthorized",
        "Unprocessable", "Unsupported", "error", "from", "response",
    ];
    pub const BEFORE_NAMES: &[&str] = &[
        "argument", "attribute", "class", "column", "constraint", "field", "function", "index",
        "keyerror", "method", "module", "parameter", "property", "reading", "relation", "setting",
        "table", "variable",
    ];
    pub const BEFORE_KEY: &[&str] = &["array", "missing", "required", "undefined"];
    pub const AFTER_NAMES: &[&str] = &["defined", "required"];
    pub const MESSAGE_KEYS: &[&str] =
        &["cause", "desc", "detail", "err", "error", "errormessage", "message", "msg", "reason"];
    pub const UNITS: &[&str] = &[
        "am", "b", "byte", "bytes", "d", "day", "days", "gb", "gib", "h", "hour", "hours", "kb", "kib",
        "m", "mb", "mib", "millisecond", "milliseconds", "min", "mins", "minute", "minutes", "ms", "ns",
        "pm", "s", "sec", "second", "seconds", "secs", "us", "µs",
    ];
    pub const CALENDAR: &[&str] = &[
        "jan", "january", "feb", "february", "mar", "march", "apr", "april", "may", "jun", "june", "jul",
        "july", "aug", "august", "sep", "september", "oct", "october", "nov", "november", "dec",
        "december", "mon", "monday", "tue", "tuesday", "wed", "wednesday", "thu", "thursday", "fri",
        "friday", "sat", "saturday", "sun", "sunday", "cest", "cet", "edt", "est", "gmt", "pdt", "pst", "utc",
    ];
    /// What comes before the digits of a vendor's error code, as in `ORA-00001`.
    pub const CODE_PREFIXES: &[&str] =
        &["AADSTS", "CS", "E", "E-", "E_", "ERR", "ERR-", "ERR_", "ORA-", "PGRST", "PLS-", "SQL", "TS"];
}
pub use lists::*;

pub fn is_any(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub fn is_exception(word: &str) -> bool {
    let is_class = |stem: &str| !stem.is_empty() && !stem.contains([' ', '@', '/']);
    ["Error", "Exception", "Fault"].iter().any(|end| word.strip_suffix(end).is_some_and(is_class))
}

pub fn is_vendor_code(word: &str) -> bool {
    let prefix = word.trim_end_matches(|c: char| c.is_ascii_digit());
    (2..=6).contains(&(word.len() - prefix.len())) && CODE_PREFIXES.contains(&prefix)
}

/// `OrderPlacedV10`
pub fn is_versioned_name(word: &str) -> bool {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.ends_with(['v', 'V']) && !token::has_digit(stem)
}

pub fn is_plural(word: &str) -> bool {
    word.len() > 3
        && word.ends_with('s')
        && word != "status"
        && word.bytes().all(|it| it.is_ascii_lowercase())
}

/// Roughly, and the same for `1 retry was` as for `3 retries were`.
pub fn singular(word: &str) -> &str {
    match word {
        "are" | "was" | "were" => "is",
        "have" | "has" => "has",
        _ => ["ies", "es", "s", "y", "e"]
            .iter()
            .find_map(|end| word.strip_suffix(end))
            .unwrap_or(word),
    }
}
