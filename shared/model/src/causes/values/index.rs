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
        let mut atoms = atoms(value, Escapes::Decoded).filter(|atom| !atom.folded.is_empty());
        while self.values.len() < MAX_VALUES
            && let Some(first) = atoms.next()
        {
            let mut folded = first.folded;
            let mut entry = Entry { path: Arc::clone(path), atoms: 1 };
            for atom in atoms.by_ref().take(PIECE_MAX_ATOMS - 1) {
                folded.push_str(&atom.folded);
                entry.atoms += 1;
            }
            if self.values.get(&folded).is_none_or(|known| path.len() < known.path.len()) {
                self.values.insert(folded, entry);
            }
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
