//! The words of a queue's incidents, which are written only when they change.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Consumer, Evidence, Incident, IncidentBasis, NoCause};
use crate::{IncidentId, QueueArn, causes::Pattern, diagnosis::Fingerprint};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Titles {
    pub v: u32,
    pub descriptions: BTreeMap<IncidentId, Description>,
    /// Incidents with no open letter, so that the counts need not carry them. The counts win.
    pub finished: BTreeMap<IncidentId, Incident>,
}

impl Titles {
    pub const VERSION: u32 = 2;
}

/// Text here is raw: the ledger stays in the account, and masking happens on the way out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Description {
    pub fingerprints: Vec<Fingerprint>,
    pub source_queue_arn: Option<QueueArn>,
    pub kind: Option<String>,
    /// With the letter's own values replaced by their paths, unless version 1 wrote it.
    pub error: Option<String>,
    pub target: Option<String>,
    pub pattern: Option<ErrorPattern>,
    pub split: Option<Split>,
    /// Set if the cause came from the consumer's log.
    pub logged: Option<LoggedCause>,
    /// Its function is as it was when the incident opened.
    pub consumer: Option<Consumer>,
    /// Set if the log was to be searched, and gave no cause.
    pub no_cause: Option<NoCause>,
    /// The incident that had letters of this shape before their cause was found.
    pub earlier: Option<IncidentId>,
    /// For letters that were not looked up, where those that were have gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sample: Vec<Sampled>,
    /// Its words went with the letters that had them. The next letter describes it anew.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_erased: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ErrorPattern {
    /// Only errors of one family can become one pattern.
    pub family: Fingerprint,
    pub pattern: Pattern,
}

/// The value that sets an incident apart, where the owner splits incidents by a path.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    pub path: String,
    pub value: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LoggedCause {
    /// A rebuild could not tell it from the letters.
    pub basis: IncidentBasis,
    pub class: Option<String>,
    /// False while the error may quote someone else's values, so that only its class is shown.
    pub is_quotable: bool,
    /// When the first few errors were logged.
    pub logged_at: Vec<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampled {
    /// Nothing, for letters whose cause was not found.
    pub incident: Option<IncidentId>,
    pub letters: u64,
}

/// The text that goes with the counts, as far as it has been read.
#[derive(Clone, Default)]
pub struct Details {
    pub descriptions: BTreeMap<IncidentId, Description>,
    /// Only of the incidents that it was asked for.
    pub evidence: BTreeMap<IncidentId, Evidence>,
}
