//! Laying a learned pattern over another.

use std::ops::Range;

use super::part::{Kind, Part};

/// How many words of one pattern may be learned. It also bounds the search below.
pub const MAX_LEARNED: usize = 3;
/// As in `Gus van der Berg`.
const NAME_MAX_WORDS: usize = 4;

/// For each learned word of `pattern`, the parts of `other` that stand in its place. It is `None`
/// if they differ anywhere else.
pub fn align(pattern: &[Part], other: &[Part]) -> Option<Vec<Range<usize>>> {
    align_from(pattern, other, 0, MAX_LEARNED)
}

fn align_from(
    pattern: &[Part],
    other: &[Part],
    mut at: usize,
    learned_left: usize,
) -> Option<Vec<Range<usize>>> {
    for (index, part) in pattern.iter().enumerate().filter(|(_, part)| part.is_compared()) {
        if part.kind == Kind::Learned {
            return fill(&pattern[index + 1..], other, at, learned_left.checked_sub(1)?);
        }
        at = next_compared(other, at);
        if other.get(at)?.stem != part.stem {
            return None;
        }
        at += 1;
    }
    (next_compared(other, at) == other.len()).then(Vec::new)
}

/// Gives a learned word the fewest words, from `at`, that let the rest of its pattern match.
fn fill(rest: &[Part], other: &[Part], at: usize, left: usize) -> Option<Vec<Range<usize>>> {
    let start = next_compared(other, at);
    if let Some(later) = align_from(rest, other, start, left) {
        // What stands here, if anything, was already known to vary.
        let place = at..start.min(at + 1);
        return Some([vec![place], later].concat());
    }
    let ends = start + 1..=other.len().min(start + NAME_MAX_WORDS);
    ends.filter(|&end| could_be_one_value(&other[start..end])).find_map(|end| {
        let place = start..end;
        Some([vec![place], align_from(rest, other, end, left)?].concat())
    })
}

fn could_be_one_value(parts: &[Part]) -> bool {
    let is_in_name = |part: &Part| {
        part.kind == Kind::Unusual
            || (part.kind == Kind::Ordinary && part.text.starts_with(char::is_uppercase))
    };
    match parts {
        [only] => only.kind != Kind::Fixed,
        _ => parts.iter().all(is_in_name),
    }
}

fn next_compared(parts: &[Part], from: usize) -> usize {
    from + parts[from..].iter().take_while(|part| !part.is_compared()).count()
}
