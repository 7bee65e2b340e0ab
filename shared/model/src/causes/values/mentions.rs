//! Finding where an error quotes a letter's values.

use std::{cmp::Reverse, ops::Range};

use super::{
    coincidence::Judge,
    folding::{Atom, Escapes, atoms},
    index::{Index, PIECE_MAX_ATOMS},
};

/// A value this long is itself however it is spaced, as a card number is. `12` is not `1, 2`.
const RESPACED_LEAST_BYTES: usize = 6;
/// How much of a value's start must be there, when the error shows that it was cut.
const CUT_LEAST_BYTES: usize = 4;
/// The same, when the error does not show it.
const START_LEAST_BYTES: usize = 20;

pub struct Mention<'v> {
    pub span: Range<usize>,
    pub path: &'v str,
}

/// In order, and none overlaps another.
pub fn mentions<'v>(error: &str, index: &'v Index) -> Vec<Mention<'v>> {
    let judge = Judge::new(error, index);
    let mut found = find(error, Escapes::Decoded, index, &judge);
    if error.contains(['\\', '%']) {
        found.extend(find(error, Escapes::Literal, index, &judge));
    }
    found.sort_by_key(|mention| (mention.span.start, Reverse(mention.span.end)));

    let mut joined: Vec<Mention<'_>> = Vec::new();
    for mention in found {
        match joined.last_mut() {
            Some(last) if continues(error, last, &mention) => {
                last.span.end = last.span.end.max(mention.span.end);
            }
            _ => joined.push(mention),
        }
    }
    joined
}

/// Overlapping values become one, and so do the pieces of a long value.
fn continues(error: &str, last: &Mention<'_>, next: &Mention<'_>) -> bool {
    let Some(gap) = error.get(last.span.end..next.span.start) else { return true };
    last.path == next.path && gap.chars().all(|c| " .,-".contains(c))
}

fn find<'v>(
    error: &str,
    escapes: Escapes,
    index: &'v Index,
    judge: &Judge<'_>,
) -> Vec<Mention<'v>> {
    let atoms: Vec<_> = atoms(error, escapes).collect();
    let longest_from = |start: usize| {
        let candidates = candidates(error, &atoms[start..], index);
        candidates.into_iter().rev().find(|mention| judge.is_quoting(&mention.span))
    };
    (0..atoms.len()).filter(|&at| !atoms[at].folded.is_empty()).filter_map(longest_from).collect()
}

/// The values that `atoms` begin with, the shortest first.
fn candidates<'v>(error: &str, atoms: &[Atom], index: &'v Index) -> Vec<Mention<'v>> {
    let mut candidates = Vec::new();
    let mut folded = String::new();
    let mut count = 0;
    for atom in atoms.iter().take(2 * PIECE_MAX_ATOMS) {
        folded.push_str(&atom.folded);
        count += usize::from(!atom.folded.is_empty());
        let Some((value, entry)) = index.starting_with(&folded) else { break };
        let after = &error[atom.span.end..];
        let is_match = if value == folded {
            count == entry.atoms || folded.len() >= RESPACED_LEAST_BYTES
        } else if after.trim_start().starts_with('…') || after.starts_with("...") {
            folded.len() >= CUT_LEAST_BYTES
        } else {
            folded.len() >= START_LEAST_BYTES
        };
        if is_match {
            candidates
                .push(Mention { span: atoms[0].span.start..atom.span.end, path: &entry.path });
        }
    }
    candidates
}
