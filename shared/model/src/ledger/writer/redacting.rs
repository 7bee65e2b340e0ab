//! Taking what erased letters said out of the incidents' descriptions and evidence.
//!
//! Neither records which letter a word came from. So what stays is what more letters have shown
//! than were erased, which some other letter must have too.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::LedgerWriter;
use crate::{
    IncidentId, LetterKey,
    diagnosis::{error_pattern, find_in_text},
    ledger::{Choice, Description, Evidence, Incident, IndexEntry},
};

/// The letters whose words must go.
pub struct Redaction {
    text: Option<Regex>,
    /// Every erased letter, since evidence goes on counting those of earlier erasures.
    letters: BTreeSet<LetterKey>,
    by_incident: BTreeMap<IncidentId, u64>,
    /// The incidents of the letters whose words have not been taken out yet.
    unfinished: BTreeSet<IncidentId>,
}

impl Redaction {
    /// Whatever has this text goes too, whichever letter it came from. That letter may have expired.
    pub fn of_text(text: Option<Regex>) -> Self {
        let (letters, by_incident, unfinished) = Default::default();
        Self { text, letters, by_incident, unfinished }
    }

    pub fn has_text(&self) -> bool {
        self.text.is_some()
    }

    pub fn add(&mut self, entry: &IndexEntry) {
        self.add_earlier(entry);
        self.unfinished.insert(entry.incident_id);
    }

    /// For a letter whose erasure has finished.
    pub fn add_earlier(&mut self, entry: &IndexEntry) {
        if self.letters.insert(entry.key()) {
            *self.by_incident.entry(entry.incident_id).or_default() += 1;
        }
    }

    /// Those of the letters that are being erased.
    pub fn incidents(&self) -> &BTreeSet<IncidentId> {
        &self.unfinished
    }

    /// Whether one of the letters that are being erased may have been in this incident.
    pub fn touches(&self, id: IncidentId, incident: &Incident) -> bool {
        self.unfinished.contains(&id) || (incident.moved > 0 && !self.unfinished.is_empty())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.text.as_ref().is_some_and(|pattern| find_in_text(text, pattern))
    }

    /// For a job's filters, in which the text may have been escaped for a regular expression.
    pub fn is_in_choice(&self, choice: &Choice) -> bool {
        choice.texts().any(|text| self.is_in(text) || self.is_in(&text.replace('\\', "")))
    }

    pub fn is_in_description(&self, description: &Description) -> bool {
        let Description { kind, error, target, pattern, split, logged, .. } = description;
        let pattern = pattern.as_ref().map(|own| own.pattern.to_string());
        let split = split.as_ref().map(|split| &split.value);
        let class = logged.as_ref().and_then(|logged| logged.class.as_ref());
        let texts = [kind, error, target, &pattern].into_iter().flatten();
        texts.chain(split).chain(class).any(|text| self.is_in(text))
    }

    pub fn is_in_evidence(&self, evidence: &Evidence) -> bool {
        let shared = evidence.shared_values.values().map(|(_, value)| value);
        let mut values = evidence.sample.iter().chain(shared);
        let request_ids = evidence.examples.iter().flat_map(|example| &example.request_id);
        let mut names = evidence.fields.0.keys().chain(request_ids);
        values.any(|value| self.is_in(&value.to_string())) || names.any(|name| self.is_in(name))
    }

    /// Any of the erased letters may be among those that have moved on from it.
    fn most_erased_from(&self, id: IncidentId, incident: &Incident) -> u64 {
        let here = self.by_incident.get(&id).copied().unwrap_or(0);
        here + incident.moved.min(self.letters.len() as u64 - here)
    }

    fn leaves_no_letter_in(&self, id: IncidentId, incident: &Incident) -> bool {
        let here = self.by_incident.get(&id).copied().unwrap_or(0);
        self.touches(id, incident) && incident.letters + incident.returned <= here
    }
}

impl LedgerWriter {
    /// The next commit writes the titles again.
    pub fn redact_descriptions(&mut self, redaction: &Redaction) {
        for (id, description) in &mut self.details.descriptions {
            let Some(incident) = self.counts.incidents.get(id) else { continue };
            if redaction.touches(*id, incident) {
                description.keep_common_words();
            }
            if redaction.leaves_no_letter_in(*id, incident)
                || redaction.is_in_description(description)
            {
                description.erase();
            }
        }
        self.unsaved.descriptions = true;
    }

    /// For an incident whose evidence is loaded. The next commit moves that to a new bundle even if
    /// it has not changed, because the old bundle may hold an erased letter's sample too.
    pub fn redact_evidence(&mut self, id: IncidentId, redaction: &Redaction) {
        let Some(incident) = self.counts.incidents.get_mut(&id) else { return };
        incident.evidence = None;
        let Some(mut evidence) = self.details.evidence.remove(&id) else { return };
        if redaction.touches(id, incident) {
            evidence.forget(&redaction.letters, redaction.most_erased_from(id, incident));
        }
        if !redaction.leaves_no_letter_in(id, incident) && !redaction.is_in_evidence(&evidence) {
            self.details.evidence.insert(id, evidence);
            self.unsaved.evidence.insert(id);
        }
    }
}

impl Description {
    /// Its error is in the words of one letter, and its pattern in those of all.
    fn keep_common_words(&mut self) {
        self.error = self.error.as_deref().map(|error| match &self.pattern {
            Some(own) => own.pattern.to_string(),
            None => error_pattern(error),
        });
    }

    /// The fingerprints are digests, and still lead letters to this incident.
    fn erase(&mut self) {
        *self = Self {
            fingerprints: std::mem::take(&mut self.fingerprints),
            source_queue_arn: self.source_queue_arn.take(),
            consumer: self.consumer.take(),
            earlier: self.earlier,
            is_erased: true,
            ..Self::default()
        };
    }
}

impl Evidence {
    /// At most `count` of the `erased` letters have been added to it.
    fn forget(&mut self, erased: &BTreeSet<LetterKey>, count: u64) {
        let is_erased = |message_id: &str| erased.contains(&LetterKey::of(message_id));
        // The sample is of the first letter, which is also the first example.
        if self.examples.first().is_none_or(|first| is_erased(&first.message_id)) {
            self.sample = None;
        }
        self.examples.retain(|example| !is_erased(&example.message_id));
        self.traces.clear();
        self.fields.keep_commoner_than(count);
        let fields = &self.fields.0;
        self.shared_values
            .retain(|path, (hash, _)| fields.get(path).is_some_and(|field| field.has_value(*hash)));
    }
}
