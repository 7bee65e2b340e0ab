//! What a search found.

use std::collections::BTreeMap;

use dlo_model::causes::Finding;

pub struct Searched {
    /// In the order of the letters.
    pub lookups: Vec<Lookup>,
    /// How often each type of exception was seen, whatever it was about. A busy log is sampled.
    pub error_types: BTreeMap<String, u64>,
    pub log_contents: LogContents,
    pub trouble: Option<Trouble>,
}

#[derive(Clone)]
pub enum Lookup {
    Found(Finding),
    NothingFound,
    /// The budget ended, or Logs refused, before the search for this letter did.
    Unfinished,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LogContents {
    NotKnown,
    /// Every window was searched to its end, and none holds an error.
    NoErrors,
    Errors,
}

/// Why Logs did not answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trouble {
    Denied,
    Throttled,
    Missing,
    InfrequentAccess,
    /// AWS's error code.
    Failed(String),
}
