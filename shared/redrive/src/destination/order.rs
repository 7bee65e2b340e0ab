//! An order for FIFO letters that fills batches.
//!
//! A batch has one letter of a group at most, and SQS hands out a group's letters together. In the
//! order of the archive, most batches would therefore have one letter.

use std::collections::{HashMap, VecDeque};

/// Enough for a hundred groups, at the ten letters of each that SQS hands out together.
pub const READ_AHEAD_LETTERS: usize = 1_000;

/// Puts the first letter of each group first, then the second of each, and so on, among the
/// letters at the front. Each group keeps its order.
pub fn interleave_groups<T>(letters: &mut VecDeque<T>, group_of: impl Fn(&T) -> Option<&str>) {
    let mut counts = HashMap::<Option<String>, usize>::new();
    let mut ranked = Vec::new();
    for letter in letters.drain(..letters.len().min(READ_AHEAD_LETTERS)) {
        let count = counts.entry(group_of(&letter).map(str::to_owned)).or_default();
        ranked.push((*count, letter));
        *count += 1;
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    for (_, letter) in ranked.into_iter().rev() {
        letters.push_front(letter);
    }
}
