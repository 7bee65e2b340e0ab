//! The commonest values of one field, by their hashes, in a fixed space.

use serde::{Deserialize, Serialize};

const VALUES_COUNTED: usize = 3;

/// The Space-Saving summary. A value that most letters have is never lost from it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct CommonValues([Counter; VALUES_COUNTED]);

/// Stored as an array, since an incident has hundreds of them.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(from = "(u32, u64, u64)", into = "(u32, u64, u64)")]
struct Counter {
    hash: u32,
    /// Letters with this value since it took the counter.
    letters: u64,
    /// Letters that the counter had counted for other values before.
    inherited: u64,
}

impl CommonValues {
    pub(super) fn is_empty(&self) -> bool {
        self.commonest().is_none()
    }

    pub(super) fn add(&mut self, hash: u32) {
        if let Some(counter) = self.0.iter_mut().find(|counter| counter.hash == hash) {
            counter.letters += 1;
        } else if let Some(least) = self.0.iter_mut().min_by_key(|counter| counter.weight()) {
            *least = Counter { hash, letters: 1, inherited: least.weight() };
        }
    }

    pub(super) fn has(&self, hash: u32) -> bool {
        self.0.iter().any(|counter| counter.hash == hash && counter.letters > 0)
    }

    pub(super) fn keep_commoner_than(&mut self, letters: u64) {
        for counter in self.0.iter_mut().filter(|counter| counter.letters <= letters) {
            *counter = Counter::default();
        }
    }

    /// Its hash, and how many letters at least have it.
    pub(super) fn commonest(&self) -> Option<(u32, u64)> {
        let counter = self.0.iter().max_by_key(|counter| counter.letters)?;
        (counter.letters > 0).then_some((counter.hash, counter.letters))
    }
}

impl Counter {
    fn weight(self) -> u64 {
        self.letters.saturating_add(self.inherited)
    }
}

impl From<(u32, u64, u64)> for Counter {
    fn from((hash, letters, inherited): (u32, u64, u64)) -> Self {
        Self { hash, letters, inherited }
    }
}

impl From<Counter> for (u32, u64, u64) {
    fn from(counter: Counter) -> Self {
        (counter.hash, counter.letters, counter.inherited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_most_have_is_counted_exactly_wherever_the_others_come() {
        let (others, most) = (100..127, [7; 243]);
        let others_first: Vec<_> = others.clone().chain(most).collect();
        let others_last = most.into_iter().chain(others).collect();
        let mixed = (0..270).map(|n| if n % 10 == 0 { 100 + n } else { 7 }).collect();
        for hashes in [others_first, others_last, mixed] {
            let mut common = CommonValues::default();
            hashes.into_iter().for_each(|hash| common.add(hash));
            assert_eq!(common.commonest(), Some((7, 243)));
        }
    }
}
