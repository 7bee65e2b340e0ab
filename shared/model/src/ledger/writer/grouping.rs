//! Which incident a letter belongs to.

use std::collections::{BTreeMap, HashMap};

use super::likeness;
use crate::{
    IncidentId, Letter, LetterKey,
    causes::Pattern,
    diagnosis::Fingerprint,
    ledger::{Counts, Description, Details, Fields, Filing},
};

/// Optional fields make shapes without end. Those not stored are placed again by their likeness.
const FINGERPRINTS_KEPT: usize = 32;
const FIFO_GROUPS_KEPT: usize = 10_000;

/// The shapes of one family that no incident has yet, in the order they came.
type NewShapes<'d> = Vec<(&'d Fingerprint, Fields)>;

#[derive(Default)]
pub struct Grouping {
    by_fingerprint: HashMap<Fingerprint, IncidentId>,
    previewed: HashMap<Fingerprint, IncidentId>,
    /// The patterns that previewed incidents will open with.
    learned: HashMap<IncidentId, Pattern>,
    /// The first letter met in each FIFO group.
    group_heads: HashMap<LetterKey, LetterKey>,
}

impl Grouping {
    pub fn of(details: &Details) -> Self {
        let mut grouping = Self::default();
        for (id, description) in &details.descriptions {
            grouping.remember(*id, description);
        }
        grouping
    }

    pub fn remember(&mut self, id: IncidentId, description: &Description) {
        self.by_fingerprint
            .extend(description.fingerprints.iter().map(|print| (print.clone(), id)));
    }

    /// Sends the letters of one incident to another.
    pub fn redirect(&mut self, from: IncidentId, to: IncidentId) {
        let homes = self.by_fingerprint.values_mut().chain(self.previewed.values_mut());
        homes.filter(|id| **id == from).for_each(|id| *id = to);
    }

    /// Sends the previewed letters with this fingerprint to `id`.
    pub fn place(&mut self, fingerprint: &Fingerprint, id: IncidentId) {
        self.previewed.insert(fingerprint.clone(), id);
    }

    pub fn open_with(&mut self, id: IncidentId, learned: Pattern) {
        self.learned.insert(id, learned);
    }

    pub fn learned_for(&self, id: IncidentId) -> Option<&Pattern> {
        self.learned.get(&id)
    }

    pub fn known(&self, fingerprint: &Fingerprint) -> Option<IncidentId> {
        self.by_fingerprint.get(fingerprint).copied()
    }

    pub fn incident_of(&self, counts: &Counts, fingerprint: &Fingerprint) -> IncidentId {
        let placed = self.known(fingerprint).or_else(|| self.previewed.get(fingerprint).copied());
        placed.unwrap_or_else(|| IncidentId::new(&counts.queue_arn, fingerprint))
    }

    /// Sends later letters with this fingerprint to `id`. Returns whether `description` changed.
    pub fn learn(
        &mut self,
        fingerprint: &Fingerprint,
        id: IncidentId,
        description: &mut Description,
    ) -> bool {
        let is_new =
            description.fingerprints.len() < FINGERPRINTS_KEPT && self.known(fingerprint).is_none();
        if is_new {
            description.fingerprints.push(fingerprint.clone());
            self.by_fingerprint.insert(fingerprint.clone(), id);
        }
        is_new
    }

    pub fn preview<'d>(
        &mut self,
        counts: &Counts,
        details: &Details,
        letters: impl IntoIterator<Item = &'d Filing>,
    ) {
        let mut families = BTreeMap::<_, NewShapes<'d>>::new();
        let mut positions = HashMap::new();
        for Filing { fingerprint, basis, diagnosis, .. } in letters {
            if basis.family().is_some() && self.known(fingerprint).is_none() {
                let new_shapes = families.entry(basis.family()).or_default();
                let position = *positions.entry(fingerprint).or_insert_with(|| {
                    new_shapes.push((fingerprint, Fields::default()));
                    new_shapes.len() - 1
                });
                new_shapes[position].1.add(&diagnosis.shape);
            }
        }
        self.previewed.clear();
        self.learned.clear();
        for (family, new_shapes) in families {
            let related = counts.incidents.iter().filter(|(_, it)| it.basis.family() == family);
            let related: Vec<_> = related
                .filter_map(|(id, _)| Some((*id, &details.evidence.get(id)?.fields)))
                .collect();
            self.place_shapes(counts, &related, &new_shapes);
        }
    }

    /// Clusters the new shapes with those of the `related` incidents. Each goes to the nearest
    /// incident of its cluster, and those that have none share a new one.
    fn place_shapes(
        &mut self,
        counts: &Counts,
        related: &[(IncidentId, &Fields)],
        new: &NewShapes<'_>,
    ) {
        let known = related.iter().map(|(_, fields)| *fields);
        let shapes: Vec<_> = known.chain(new.iter().map(|(_, fields)| fields)).collect();

        for mut members in likeness::cluster(&shapes, (0..shapes.len()).collect()) {
            members.sort_unstable();
            let (incidents, newcomers) =
                members.split_at(members.partition_point(|member| *member < related.len()));
            let mut opened = None;
            for (fingerprint, shape) in newcomers.iter().map(|member| &new[member - related.len()])
            {
                let distance = |member: &usize| {
                    let (id, fields) = related[*member];
                    Some((likeness::distance(fields, shape)?, id))
                };
                let id = match incidents.iter().filter_map(distance).min() {
                    Some((_, nearest)) => nearest,
                    None => *opened
                        .get_or_insert_with(|| IncidentId::new(&counts.queue_arn, fingerprint)),
                };
                self.place(fingerprint, id);
            }
        }
    }

    pub fn is_behind_another(&mut self, letter: &Letter) -> bool {
        let Some(group) = letter.system_attribute("MessageGroupId") else { return false };
        if self.group_heads.len() >= FIFO_GROUPS_KEPT {
            self.group_heads.clear();
        }
        let key = LetterKey::of(&letter.message_id);
        *self.group_heads.entry(LetterKey::of(group)).or_insert(key) != key
    }
}
