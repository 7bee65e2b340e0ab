//! Learning that errors which differ in one word are one cause, and merging their incidents.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::LedgerWriter;
use crate::{
    IncidentId,
    causes::{self, Pattern},
    diagnosis::Fingerprint,
    ledger::Filing,
};

/// The errors of one family that no incident has yet, in the order they came.
type NewErrors<'f> = Vec<(&'f Fingerprint, &'f Pattern)>;

impl LedgerWriter {
    pub(super) fn learn_patterns<'f>(
        &mut self,
        letters: impl Iterator<Item = &'f Filing>,
        now: Timestamp,
    ) {
        let mut families = BTreeMap::<_, NewErrors<'f>>::new();
        for Filing { fingerprint, pattern, .. } in letters {
            if let Some(error) = pattern
                && self.grouping.known(fingerprint).is_none()
            {
                let new_errors = families.entry(&error.family).or_default();
                if new_errors.iter().all(|(other, _)| *other != fingerprint) {
                    new_errors.push((fingerprint, &error.pattern));
                }
            }
        }
        for (family, new_errors) in families {
            self.place_errors(family, new_errors, now);
        }
    }

    fn place_errors(&mut self, family: &Fingerprint, mut new: NewErrors<'_>, now: Timestamp) {
        let mut incidents = self.patterns_of(family);
        new.retain(|(fingerprint, pattern)| {
            let home = incidents.iter().find(|(_, known)| known.covers(pattern));
            home.inspect(|(id, _)| self.grouping.place(fingerprint, *id)).is_none()
        });
        if new.is_empty() {
            return;
        }
        // A muted or ignored incident stays as it is, or it would hide the others' letters.
        incidents.retain(|(id, _)| {
            self.counts.incidents[id].mute_at(now).is_none()
                && !self.counts.profile.rules.ignores_id(*id)
        });
        let known = incidents.iter().map(|(_, pattern)| pattern);
        let patterns: Vec<_> = known.chain(new.iter().map(|(_, pattern)| *pattern)).collect();

        for mut learned in causes::learn(&patterns) {
            learned.members.sort_unstable();
            let old: Vec<_> = learned.members.iter().filter_map(|at| incidents.get(*at)).collect();
            let newcomers: Vec<_> =
                learned.members[old.len()..].iter().map(|at| new[at - incidents.len()].0).collect();
            let opened = newcomers.first().map(|it| IncidentId::new(&self.counts.queue_arn, it));
            let Some(survivor) = old.first().map(|(id, _)| *id).or(opened) else { continue };
            for fingerprint in newcomers {
                self.grouping.place(fingerprint, survivor);
            }
            for (alias, _) in old.iter().skip(1) {
                self.merge(*alias, survivor, now);
            }
            self.adopt(survivor, learned.pattern);
        }
    }

    /// The incidents of a family with their patterns, oldest first.
    fn patterns_of(&self, family: &Fingerprint) -> Vec<(IncidentId, Pattern)> {
        let mut incidents: Vec<_> = (self.details.descriptions.iter())
            .filter_map(|(id, description)| {
                let error = description.pattern.as_ref().filter(|it| it.family == *family)?;
                Some((self.counts.incidents.get(id)?.opened_at, *id, error.pattern.clone()))
            })
            .collect();
        incidents.sort_by_key(|(opened_at, id, _)| (*opened_at, *id));
        incidents.into_iter().map(|(_, id, pattern)| (id, pattern)).collect()
    }

    fn adopt(&mut self, id: IncidentId, learned: Pattern) {
        match self.details.descriptions.get_mut(&id) {
            Some(description) => {
                description.adopt(learned);
                self.unsaved.descriptions = true;
            }
            None => self.grouping.open_with(id, learned),
        }
    }

    /// The alias takes no more letters. Its open ones are moved by the sweep's upkeep.
    fn merge(&mut self, alias: IncidentId, survivor: IncidentId, now: Timestamp) {
        for (id, incident) in &mut self.counts.incidents {
            if *id == alias || incident.merged_into == Some(alias) {
                incident.merged_into = Some(survivor);
            }
        }
        if let Some(description) = self.details.descriptions.get_mut(&alias) {
            description.pattern = None;
            description.fingerprints.clear();
            self.grouping.redirect(alias, survivor);
            self.unsaved.descriptions = true;
        }
        self.counts.refile_at = Some(now);
    }
}
