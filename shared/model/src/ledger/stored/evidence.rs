//! What an incident's letters have shown, in a size that does not grow with their number.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Fields, Origins};
use crate::{
    IncidentId, Letter,
    diagnosis::{self, Clue, Diagnosis, Form, Trace},
};

const EXAMPLES_KEPT: usize = 3;
const LETTERS_SEARCHED_FOR_VALUES: u64 = 8;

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
    /// When the consumer was first given any of the letters.
    pub first_received_at: Option<Timestamp>,
    /// By path, the values that most letters share, each with its hash.
    #[serde(default)]
    pub shared_values: BTreeMap<String, (u32, Value)>,
    #[serde(default, skip_serializing_if = "Origins::is_empty")]
    pub origins: Origins,
}

/// A letter to look for in the consumer's log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Example {
    pub message_id: String,
    pub request_id: Option<String>,
    pub sent_at: Timestamp,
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
        self.origins.add(letter, diagnosis);
        self.keep_shared_values(letter, diagnosis);
        let received_at = letter.first_received_at().unwrap_or(sent_at);
        self.first_received_at =
            Some(received_at.min(self.first_received_at.unwrap_or(received_at)));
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

    /// It parses the letter again, so it looks only when the number of letters has doubled, and
    /// for a few letters after that in case this one is an exception.
    fn keep_shared_values(&mut self, letter: &Letter, diagnosis: &Diagnosis) {
        let letters = self.letters();
        if letters < 2 || letters - (1 << letters.ilog2()) >= LETTERS_SEARCHED_FOR_VALUES {
            return;
        }
        let mut payload = None;
        for (path, field) in diagnosis.shape.fields() {
            let shared = self.fields.0.get(path).and_then(|counts| counts.shared_value(letters));
            if let Some((hash, _)) = shared
                && field.value_hash == Some(hash)
                && self.shared_values.get(path).is_none_or(|(kept, _)| *kept != hash)
                && let Some(payload) = payload.get_or_insert_with(|| diagnosis::payload(letter))
                && let Some(value) = path.split('.').try_fold(&*payload, |json, key| json.get(key))
            {
                self.shared_values.insert(path.to_owned(), (hash, value.clone()));
            }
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
