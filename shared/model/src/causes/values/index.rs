//! Values by their folded text, so that looking for all of them costs no more than for one.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Bound,
    sync::Arc,
};

use super::folding::{Escapes, atoms};

/// A longer value is kept in pieces of this length. It bounds the work at each word of an error.
pub const PIECE_MAX_ATOMS: usize = 32;

/// More than a mebibyte can hold. Only a compressed body has more, and its later values are missed.
const MAX_VALUES: usize = 250_000;
/// About a mebibyte of prose.
const VALUE_MAX_ATOMS: usize = 250_000;

#[derive(Default)]
pub struct Index {
    values: BTreeMap<String, Entry>,
    field_names: HashSet<String>,
}

pub struct Entry {
    pub path: Arc<str>,
    pub atoms: usize,
}

impl Index {
    /// Of two paths with the same value, the shorter is kept.
    pub fn add_value(&mut self, path: &Arc<str>, value: &str) {
        let folded = atoms(value, Escapes::Decoded).map(|atom| atom.folded);
        let atoms: Vec<_> = folded.filter(|atom| !atom.is_empty()).take(VALUE_MAX_ATOMS).collect();
        for start in (0..atoms.len()).step_by(PIECE_MAX_ATOMS) {
            // The last piece reaches back, or it could be short enough to pass for a coincidence.
            let end = atoms.len().min(start + PIECE_MAX_ATOMS);
            self.add_piece(path, &atoms[end.saturating_sub(PIECE_MAX_ATOMS)..end]);
        }
    }

    fn add_piece(&mut self, path: &Arc<str>, atoms: &[String]) {
        let folded = atoms.concat();
        let is_better = self.values.get(&folded).is_none_or(|known| path.len() < known.path.len());
        if is_better && self.values.len() < MAX_VALUES {
            self.values.insert(folded, Entry { path: Arc::clone(path), atoms: atoms.len() });
        }
    }

    pub fn add_field_name(&mut self, name: &str) {
        if self.field_names.len() < MAX_VALUES && !self.field_names.contains(name) {
            self.field_names.insert(name.to_owned());
        }
    }

    pub fn is_field_name(&self, text: &str) -> bool {
        self.field_names.contains(text)
    }

    /// The value that is exactly `folded` if there is one, and otherwise one that starts with it.
    pub fn starting_with(&self, folded: &str) -> Option<(&str, &Entry)> {
        let mut from = self.values.range::<str, _>((Bound::Included(folded), Bound::Unbounded));
        let (value, entry) = from.next().filter(|(value, _)| value.starts_with(folded))?;
        Some((value, entry))
    }
}
