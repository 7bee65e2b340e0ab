//! Which incident a letter belongs to.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

use super::{Counts, LetterKey, likeness};
use crate::{
    Incident, IncidentId, Letter,
    diagnosis::{Basis, Clue, Diagnosis, Fingerprint},
    evidence::Fields,
};

/// The last of them gathers the letters of every further kind.
pub const MAX_LIVE_INCIDENTS: usize = 100;
/// Optional fields make shapes without end. Those not stored are placed again by their likeness.
const FINGERPRINTS_KEPT: usize = 32;
const FIFO_GROUPS_KEPT: usize = 10_000;

/// The shapes of one family that no incident has yet, in the order they came.
type Newcomers<'d> = Vec<(&'d Fingerprint, Fields)>;

pub(super) struct Grouping {
    by_fingerprint: HashMap<Fingerprint, IncidentId>,
    previewed: HashMap<Fingerprint, IncidentId>,
    /// The first letter met in each FIFO group.
    group_heads: HashMap<LetterKey, LetterKey>,
}

impl Grouping {
    pub fn of(counts: &Counts) -> Self {
        let by_fingerprint = (counts.incidents.iter())
            .flat_map(|(id, it)| it.fingerprints.iter().map(|print| (print.clone(), *id)))
            .collect();
        Self { by_fingerprint, previewed: HashMap::new(), group_heads: HashMap::new() }
    }

    pub fn preview<'d>(
        &mut self,
        counts: &Counts,
        letters: impl IntoIterator<Item = &'d Diagnosis>,
    ) {
        let mut families = BTreeMap::<_, Newcomers<'d>>::new();
        let mut positions = HashMap::new();
        for Diagnosis { fingerprint, basis, shape, .. } in letters {
            if let Basis::Shape { family } = basis
                && !self.by_fingerprint.contains_key(fingerprint)
            {
                let newcomers = families.entry(family).or_default();
                let position = *positions.entry(fingerprint).or_insert_with(|| {
                    newcomers.push((fingerprint, Fields::default()));
                    newcomers.len() - 1
                });
                newcomers[position].1.add(shape);
            }
        }
        self.previewed.clear();
        for (family, newcomers) in families {
            self.place(counts, family, &newcomers);
        }
    }

    /// Sends the next letter with this fingerprint to `id`.
    pub fn dictate(&mut self, fingerprint: &Fingerprint, id: IncidentId) {
        self.by_fingerprint.remove(fingerprint);
        self.previewed = [(fingerprint.clone(), id)].into();
    }

    fn place(&mut self, counts: &Counts, family: &Fingerprint, newcomers: &Newcomers<'_>) {
        let is_kin =
            |it: &Incident| matches!(&it.basis, Basis::Shape { family: its } if its == family);
        let kin: Vec<_> = counts.incidents.iter().filter(|(_, it)| is_kin(it)).collect();
        let known = kin.iter().map(|(_, it)| &it.evidence.fields);
        let shapes: Vec<_> = known.chain(newcomers.iter().map(|(_, fields)| fields)).collect();

        for mut members in likeness::cluster(&shapes, (0..shapes.len()).collect()) {
            members.sort_unstable();
            let (incidents, new) = members.split_at(members.partition_point(|it| *it < kin.len()));
            let mut fresh = None;
            for (fingerprint, shape) in new.iter().map(|member| &newcomers[member - kin.len()]) {
                let distance =
                    |&it: &usize| Some((likeness::distance(shapes[it], shape)?, *kin[it].0));
                let id = match incidents.iter().filter_map(distance).min() {
                    Some((_, nearest)) => nearest,
                    None => *fresh
                        .get_or_insert_with(|| IncidentId::new(&counts.queue_arn, fingerprint)),
                };
                self.previewed.insert((*fingerprint).clone(), id);
            }
        }
    }

    /// Counts a new letter into its incident, which is opened if need be.
    pub fn admit<'c>(
        &mut self,
        counts: &'c mut Counts,
        letter: &Letter,
        diagnosis: &Diagnosis,
        now: Timestamp,
    ) -> (IncidentId, &'c mut Incident) {
        let is_behind = counts.queue_arn.name().is_fifo() && self.is_behind_another(letter);
        let overflow;
        let (mut id, mut diagnosis) = (self.incident_of(counts, diagnosis), diagnosis);
        if diagnosis.basis != Basis::Drill && !has_room(counts, id) {
            overflow = Diagnosis::overflow(&counts.queue_arn);
            (id, diagnosis) = (self.incident_of(counts, &overflow), &overflow);
        }

        let incident =
            counts.incidents.entry(id).or_insert_with(|| Incident::new(letter, diagnosis, now));
        if incident.fingerprints.len() < FINGERPRINTS_KEPT
            && !self.by_fingerprint.contains_key(&diagnosis.fingerprint)
            && !incident.fingerprints.contains(&diagnosis.fingerprint)
        {
            incident.fingerprints.push(diagnosis.fingerprint.clone());
            self.by_fingerprint.insert(diagnosis.fingerprint.clone(), id);
        }
        let sent_at = letter.sent_at().unwrap_or(now);
        incident.count(sent_at, now);
        incident.evidence.add(letter, diagnosis, sent_at);
        if is_behind {
            incident.evidence.add_clue(Clue::BehindInGroup);
        }
        (id, incident)
    }

    fn incident_of(
        &self,
        counts: &Counts,
        Diagnosis { fingerprint, .. }: &Diagnosis,
    ) -> IncidentId {
        let known =
            self.by_fingerprint.get(fingerprint).or_else(|| self.previewed.get(fingerprint));
        known.copied().unwrap_or_else(|| IncidentId::new(&counts.queue_arn, fingerprint))
    }

    fn is_behind_another(&mut self, letter: &Letter) -> bool {
        let Some(group) = letter.system_attribute("MessageGroupId") else { return false };
        if self.group_heads.len() >= FIFO_GROUPS_KEPT {
            self.group_heads.clear();
        }
        let key = LetterKey::of(&letter.message_id);
        *self.group_heads.entry(LetterKey::of(group)).or_insert(key) != key
    }
}

fn has_room(counts: &Counts, id: IncidentId) -> bool {
    let is_live = |it: &&Incident| it.finished_at.is_none() && it.basis != Basis::Overflow;
    counts.incidents.get(&id).as_ref().is_some_and(is_live)
        || counts.incidents.values().filter(is_live).count() < MAX_LIVE_INCIDENTS - 1
}
