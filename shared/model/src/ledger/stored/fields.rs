//! How often each field of a payload was there, null, empty or the same.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::CommonValues;
use crate::diagnosis::{MAX_FIELDS, Shape, Types};

/// The share of letters, in percent, that must have one value for it to be worth a mention.
const MOST_PERCENT: u64 = 80;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct FieldCounts {
    pub types: Types,
    /// As in [`crate::diagnosis::Field`].
    pub parent_len: Option<usize>,
    pub present: u64,
    pub null: u64,
    pub blank: u64,
    pub objects: u64,
    /// Set for as long as every letter has had the same value.
    pub value_hash: Option<u32>,
    #[serde(default, skip_serializing_if = "CommonValues::is_empty")]
    pub common: CommonValues,
}

impl FieldCounts {
    /// The hash of the value that most of these `letters` have, and how many at least have it.
    pub fn shared_value(&self, letters: u64) -> Option<(u32, u64)> {
        let constant = self.value_hash.map(|hash| (hash, self.present));
        let (hash, count) = constant.or_else(|| self.common.commonest())?;
        (count * 100 >= letters * MOST_PERCENT).then_some((hash, count))
    }

    pub(crate) fn has_value(&self, hash: u32) -> bool {
        self.value_hash == Some(hash) || self.common.has(hash)
    }
}

/// What a set of letters has at one path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    Value,
    Null,
    Absent,
    /// A value in some letters and none in others.
    Mixed,
    /// No letter has the object that would hold it.
    NoParent,
}

/// By path. The payload itself has the empty path.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Fields(pub BTreeMap<String, FieldCounts>);

impl Fields {
    pub(crate) fn add(&mut self, shape: &Shape) {
        for (path, field) in shape.fields() {
            let count = |counts: &mut FieldCounts| {
                counts.types = counts.types.with(field.types);
                counts.present += 1;
                counts.null += u64::from(field.types == Types::NULL);
                counts.blank += u64::from(field.is_blank);
                counts.objects += u64::from(field.types.has(Types::OBJECT));
                counts.value_hash = counts.value_hash.filter(|it| Some(*it) == field.value_hash);
                if let Some(hash) = field.value_hash {
                    counts.common.add(hash);
                }
            };
            if let Some(counts) = self.0.get_mut(path) {
                count(counts);
            } else if self.0.len() < MAX_FIELDS {
                let (parent_len, value_hash) = (field.parent_len, field.value_hash);
                let first = FieldCounts { parent_len, value_hash, ..FieldCounts::default() };
                count(self.0.entry(path.to_owned()).or_insert(first));
            }
        }
    }

    /// Forgets the paths, and the hashes of values, that no more than so many letters have had.
    pub(crate) fn keep_commoner_than(&mut self, letters: u64) {
        self.0.retain(|_, field| field.present > letters);
        self.0.values_mut().for_each(|field| field.common.keep_commoner_than(letters));
    }

    /// How many letters were JSON.
    pub fn letters(&self) -> u64 {
        self.0.get("").map_or(0, |payload| payload.present)
    }

    /// The keys of objects that are not inside an array or a map, each with its parent's path.
    pub fn keys(&self) -> impl Iterator<Item = (&str, &str, &FieldCounts)> {
        let outside_lists = self.0.iter().filter(|(path, _)| !path.contains(['[', '*']));
        outside_lists
            .filter_map(|(path, it)| Some((path.as_str(), path.get(..it.parent_len?)?, it)))
    }

    /// Whether most of the top-level keys of the smaller are in the other too.
    pub fn resembles(&self, other: &Self) -> bool {
        let top_keys =
            |fields: &Self| fields.keys().filter(|(_, parent, _)| parent.is_empty()).count();
        let is_shared =
            |(path, parent, _): &(&str, &str, _)| parent.is_empty() && other.0.contains_key(*path);
        let shared = self.keys().filter(is_shared).count();
        shared > 0 && shared * 5 >= top_keys(self).min(top_keys(other)) * 3
    }

    /// How many letters have an object at `parent`.
    pub fn holders(&self, parent: &str) -> u64 {
        self.0.get(parent).map_or(0, |it| it.objects)
    }

    pub fn presence(&self, path: &str, parent: &str) -> Presence {
        match (self.holders(parent), self.0.get(path)) {
            (0, _) => Presence::NoParent,
            (_, None) => Presence::Absent,
            (holders, Some(field)) if field.null == holders => Presence::Null,
            (holders, Some(field)) if field.null == 0 && field.present >= holders => {
                Presence::Value
            }
            _ => Presence::Mixed,
        }
    }
}
