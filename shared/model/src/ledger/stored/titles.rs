//! The words of a queue's incidents, which are written only when they change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Evidence, Incident};
use crate::{
    IncidentId, Letter, QueueArn,
    diagnosis::{Diagnosis, Fingerprint},
};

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
    pub error: Option<String>,
    pub target: Option<String>,
}

impl Description {
    pub(crate) fn of(first: &Letter, diagnosis: &Diagnosis) -> Self {
        Self {
            fingerprints: Vec::new(),
            source_queue_arn: first.source_queue_arn().and_then(|arn| arn.parse().ok()),
            kind: diagnosis.kind.clone(),
            error: diagnosis.error.clone(),
            target: diagnosis.target.clone(),
        }
    }
}

/// The text that goes with the counts, as far as it has been read.
#[derive(Clone, Default)]
pub struct Details {
    pub descriptions: BTreeMap<IncidentId, Description>,
    /// Only of the incidents that it was asked for.
    pub evidence: BTreeMap<IncidentId, Evidence>,
}
