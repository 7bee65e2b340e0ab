//! Which payload shapes are one kind of failure.
//!
//! One letter cannot show whether a field is optional or missing. Many can: optional fields come
//! and go independently, while two causes leave a pattern, such as letters that lack `currency` or
//! `sku` and never both.

use std::collections::{BTreeMap, BTreeSet};

use crate::ledger::{Fields, Presence};

/// How likely a pattern may be to arise by chance, and still split an incident.
const CHANCE_ALLOWED: f64 = 0.05;
const FIELDS_COMPARED: usize = 32;
/// A field that this many letters of an incident all had is required there.
const LETTERS_TO_ESTABLISH: u64 = 30;
/// More than can become incidents. Any further shapes are left together.
const MAX_FAMILIES: usize = 128;

/// Partitions `members`, which are positions in `shapes`.
pub fn cluster(shapes: &[&Fields], members: Vec<usize>) -> Vec<Vec<usize>> {
    let (mut pending, mut settled) = (vec![members], Vec::new());
    while let Some(members) = pending.pop() {
        for group in by_resemblance(shapes, members) {
            let rows: Vec<_> = group.iter().map(|&member| shapes[member]).collect();
            let Some(column) =
                telling_field(&rows).filter(|_| settled.len() + pending.len() < MAX_FAMILIES)
            else {
                settled.push(group);
                continue;
            };
            let mut parts = BTreeMap::<_, Vec<_>>::new();
            for (member, presence) in group.into_iter().zip(column) {
                parts.entry(presence).or_default().push(member);
            }
            pending.extend(parts.into_values());
        }
    }
    settled
}

/// How many fields set `shape` apart from an incident's letters, unless it cannot be one of them.
pub fn distance(incident: &Fields, shape: &Fields) -> Option<usize> {
    let mut differences = shape.keys().filter(|(path, ..)| !incident.0.contains_key(*path)).count();
    for (path, parent, counts) in incident.keys() {
        match (incident.presence(path, parent), shape.presence(path, parent)) {
            (Presence::Value, Presence::Null | Presence::Absent)
                if counts.present >= LETTERS_TO_ESTABLISH =>
            {
                return None;
            }
            (Presence::Mixed, _) => {}
            (usual, here) => differences += usize::from(usual != here),
        }
    }
    Some(differences)
}

/// Groups shapes that share most top-level keys and disagree on no type.
fn by_resemblance(shapes: &[&Fields], members: Vec<usize>) -> Vec<Vec<usize>> {
    let mut groups: Vec<_> = members.into_iter().map(|it| Group::of(it, shapes[it])).collect();
    // Twice, because a group that has gained keys may now resemble one that it did not.
    for _ in 0..2 {
        let mut merged: Vec<Group<'_>> = Vec::new();
        for group in groups {
            match merged.iter_mut().take(MAX_FAMILIES).find(|it| it.resembles(&group)) {
                Some(home) => home.absorb(group),
                None => merged.push(group),
            }
        }
        groups = merged;
    }
    groups.into_iter().map(|group| group.members).collect()
}

struct Group<'f> {
    members: Vec<usize>,
    top_keys: BTreeSet<&'f str>,
    types: BTreeMap<&'f str, crate::diagnosis::Types>,
}

impl<'f> Group<'f> {
    fn of(member: usize, shape: &'f Fields) -> Self {
        let top = shape.keys().filter(|(_, parent, _)| parent.is_empty());
        let payload = shape.0.get("").map(|it| ("", it.types));
        Self {
            members: vec![member],
            top_keys: top.map(|(path, ..)| path).collect(),
            types: shape.keys().map(|(path, _, it)| (path, it.types)).chain(payload).collect(),
        }
    }

    fn resembles(&self, other: &Self) -> bool {
        let shared = self.top_keys.intersection(&other.top_keys).count();
        let (ours, theirs) = (self.top_keys.len(), other.top_keys.len());
        let conflicts = |(path, types): (&&str, &_)| {
            self.types.get(path).is_some_and(|it| it.conflicts_with(*types))
        };
        shared * 5 >= ours.min(theirs) * 3
            && (shared > 0 || ours == theirs)
            && !other.types.iter().any(conflicts)
    }

    fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        self.top_keys.extend(other.top_keys);
        for (path, types) in other.types {
            let known = self.types.entry(path).or_default();
            *known = known.with(types);
        }
    }
}

/// Each row's presence at a field that excludes another, too steadily for chance.
fn telling_field(rows: &[&Fields]) -> Option<Vec<Presence>> {
    let mut letters_with = BTreeMap::<_, u64>::new();
    for (path, parent, it) in rows.iter().flat_map(|row| row.keys()) {
        *letters_with.entry((path, parent)).or_default() += it.present.saturating_sub(it.null);
    }
    let letters: u64 = rows.iter().map(|row| row.letters()).sum();
    let mut varying: Vec<_> =
        letters_with.into_iter().filter(|(_, with)| (1..letters).contains(with)).collect();
    varying.sort_by_key(|(_, with)| std::cmp::Reverse((letters - with).min(*with)));
    let column = |((path, parent), _): &((&str, &str), u64)| {
        rows.iter().map(|row| row.presence(path, parent)).collect::<Vec<_>>()
    };
    // An incident that has taken a field both ways has shown it to be optional.
    let columns: Vec<_> = varying
        .iter()
        .take(FIELDS_COMPARED)
        .map(column)
        .filter(|it| !it.contains(&Presence::Mixed))
        .collect();

    let pairs = float((columns.len() * columns.len().saturating_sub(1) / 2) as u64);
    let is_telling = |index: &usize| {
        let mut later = columns[index + 1..].iter();
        later.any(|other| chance(rows, &columns[*index], other) * pairs * pairs <= CHANCE_ALLOWED)
    };
    (0..columns.len()).find(is_telling).map(|index| columns[index].clone())
}

/// How likely two independent fields are never to be both absent, or never both present, as these.
fn chance(rows: &[&Fields], first: &[Presence], second: &[Presence]) -> f64 {
    let mut table = [[0_u64; 2]; 2];
    for ((row, first), second) in rows.iter().zip(first).zip(second) {
        if ![first, second].contains(&&Presence::NoParent) {
            let [first, second] = [first, second].map(|it| usize::from(*it == Presence::Value));
            table[first][second] += row.letters();
        }
    }
    let [[neither, only_second], [only_first, both]] = table;
    if neither.min(both) > 0 {
        return 1.0;
    }
    // Hypergeometric. Sixty-four factors are enough to tell, and leaving the rest out errs high.
    let (few, many) = (only_first.min(only_second), only_first.max(only_second));
    let letters = few + many + neither + both;
    (0..few.min(64)).map(|drawn| float(letters - many - drawn) / float(letters - drawn)).product()
}

#[expect(clippy::cast_precision_loss, reason = "counts of letters are far below 2^52")]
fn float(count: u64) -> f64 {
    count as f64
}
