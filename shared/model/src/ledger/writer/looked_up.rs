//! Noting in an incident's description what a search of the log came to.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{Archived, LedgerWriter};
use crate::{
    IncidentId,
    ledger::{Description, Filing, NoCause, Sampled},
};

const SAMPLED_INCIDENTS_KEPT: usize = 10;

impl LedgerWriter {
    /// Links the incident of a letter's cause to the one that had its shape before, if any did.
    pub fn link_to_shape(&mut self, id: IncidentId, own: &Filing) {
        let of_shape = self.incident_of(own);
        let opened_at = |id| self.counts.incidents.get(&id).map(|incident| incident.opened_at);
        if opened_at(of_shape).is_some() && opened_at(of_shape) < opened_at(id) {
            self.edit_description(id, |description| {
                let is_first = description.earlier.is_none();
                description.earlier.get_or_insert(of_shape);
                is_first
            });
        }
    }

    /// Says why a letter of this incident has no cause, and which log it was looked for in.
    pub fn note_no_cause(&mut self, id: IncidentId, archived: &Archived, why: &NoCause) {
        let consumer = self.consumers.get(archived.letter.source_queue_arn().unwrap_or_default());
        let consumer = consumer.cloned().unwrap_or_default();
        self.edit_description(id, |description| {
            let noted = description.consumer.get_or_insert_with(|| consumer.clone());
            let is_news =
                description.no_cause.as_ref() != Some(why) || noted.log_group != consumer.log_group;
            noted.log_group = consumer.log_group;
            description.no_cause = Some(why.clone());
            is_news
        });
    }

    /// Gives the letters that were not looked up the proportions of those that were.
    pub fn note_sample(&mut self, incidents: impl IntoIterator<Item = Option<IncidentId>>) {
        let mut letters = BTreeMap::<_, u64>::new();
        for incident in incidents {
            *letters.entry(incident).or_default() += 1;
        }
        let mut sample: Vec<_> =
            letters.into_iter().map(|(incident, letters)| Sampled { incident, letters }).collect();
        sample.sort_by_key(|sampled| Reverse(sampled.letters));
        sample.truncate(SAMPLED_INCIDENTS_KEPT);
        let id = self.incident_of(&Filing::not_looked_up(&self.counts.queue_arn));
        self.edit_description(id, |description| {
            description.sample = sample;
            true
        });
    }

    /// `edit` returns whether it changed anything.
    fn edit_description(&mut self, id: IncidentId, edit: impl FnOnce(&mut Description) -> bool) {
        if let Some(description) = self.details.descriptions.get_mut(&id) {
            self.unsaved.descriptions |= edit(description);
        }
    }
}
