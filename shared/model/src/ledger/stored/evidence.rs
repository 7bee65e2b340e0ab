//! What an incident's letters have shown, in a size that does not grow with their number.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Fields;
use crate::{
    IncidentId, Letter,
    diagnosis::{self, Clue, Diagnosis, Form, Trace},
};

const EXAMPLES_KEPT: usize = 3;

/// The evidence of the incidents that one commit added letters to. Each incident names the
/// object that has its latest, so nothing is read for an incident that nobody asks about.
#[derive(Serialize, Deserialize)]
pub struct EvidenceBundle {
    pub v: u32,
    pub incidents: BTreeMap<IncidentId, Evidence>,
}

impl EvidenceBundle {
    pub const VERSION: u32 = 2;
}

/// Text here is raw: the ledger stays in the account, and masking happens on the way out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// Of the first letter, from the outside in.
    pub envelopes: Vec<String>,
    /// The first letter's payload, pruned and not masked.
    pub sample: Option<Value>,
    pub forms: BTreeMap<Form, u64>,
    pub fields: Fields,
    pub clues: BTreeMap<Clue, u64>,
    pub examples: Vec<Example>,
    pub traces: Vec<Trace>,
}

/// A letter to look for in the consumer's log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Example {
    pub message_id: String,
    pub request_id: Option<String>,
    pub sent_at: Timestamp,
}

impl Example {
    pub fn logged_id(&self) -> &str {
        self.request_id.as_deref().unwrap_or(&self.message_id)
    }
}

impl Evidence {
    pub(crate) fn begin(first: &Letter, diagnosis: &Diagnosis) -> Self {
        Self {
            envelopes: diagnosis.envelopes.iter().map(|&name| name.to_owned()).collect(),
            sample: (diagnosis.form != Form::Unexamined)
                .then(|| diagnosis::sample(first))
                .flatten(),
            ..Self::default()
        }
    }

    pub(crate) fn add(&mut self, letter: &Letter, diagnosis: &Diagnosis, sent_at: Timestamp) {
        *self.forms.entry(diagnosis.form).or_default() += 1;
        self.fields.add(&diagnosis.shape);
        diagnosis.clues.iter().for_each(|clue| self.add_clue(*clue));
        if self.examples.len() < EXAMPLES_KEPT {
            let message_id = letter.message_id.clone();
            let request_id = diagnosis.request_id.clone();
            self.examples.push(Example { message_id, request_id, sent_at });
        }
        if let Some(trace) = &diagnosis.trace
            && self.traces.len() < EXAMPLES_KEPT
            && !self.traces.contains(trace)
        {
            self.traces.push(trace.clone());
        }
    }

    pub(crate) fn add_clue(&mut self, clue: Clue) {
        *self.clues.entry(clue).or_default() += 1;
    }

    /// How many letters it has seen. Some of them may since have moved to another incident.
    pub fn letters(&self) -> u64 {
        self.forms.values().sum()
    }

    /// The form of every letter, if they have but one.
    pub fn only_form(&self) -> Option<Form> {
        self.forms.keys().next().copied().filter(|_| self.forms.len() == 1)
    }
}
