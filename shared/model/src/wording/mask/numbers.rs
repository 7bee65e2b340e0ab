//! Card numbers and IBANs, which are known by their check digits.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static DIGIT_GROUPS: LazyLock<Regex> = LazyLock::new(|| {
    // A UUID comes first so that its all-digit groups are not taken for a card.
    let pattern =
        r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?<it>[0-9]+(?:[ -][0-9]+)*)";
    Regex::new(pattern).expect("built-in patterns are tested")
});

pub fn mask_cards(text: &str) -> String {
    let masked = DIGIT_GROUPS.replace_all(text, |found: &Captures| match found.name("it") {
        Some(groups) if !is_fraction(&text[..groups.start()], groups.as_str()) => {
            mask_groups(groups.as_str())
        }
        _ => found[0].to_owned(),
    });
    masked.into_owned()
}

/// Whether `digits` end a number such as `270.5833333333333`, as a program prints a float.
fn is_fraction(before: &str, digits: &str) -> bool {
    const MOST_DIGITS_OF_A_FLOAT: usize = 17;
    let Some(before) = before.strip_suffix('.') else { return false };
    let whole = before.bytes().rev().take_while(u8::is_ascii_digit).count();
    whole > 0 && whole + digits.len() <= MOST_DIGITS_OF_A_FLOAT && !digits.contains([' ', '-'])
}

/// The longest start of `candidate` that passes the IBAN check, since a word may have been caught.
pub fn iban(candidate: &str) -> Option<usize> {
    let passes = |end: &usize| {
        let compact = candidate[..*end].replace(' ', "");
        let rotated = compact.chars().skip(4).chain(compact.chars().take(4));
        let remainder = (rotated.filter_map(|c| c.to_digit(36)))
            .fold(0, |sum, value| (sum * if value < 10 { 10 } else { 100 } + value) % 97);
        // One hex id in 97 would pass.
        let is_hex_id = compact.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        compact.len() >= 15 && remainder == 1 && !is_hex_id
    };
    let word_ends = candidate.match_indices(' ').map(|(at, _)| at).chain([candidate.len()]);
    word_ends.rev().find(passes)
}

/// Masks each run of whole groups that is a card number: other numbers may stand on either side.
fn mask_groups(groups: &str) -> String {
    let mut masked = String::new();
    let mut rest = groups;
    while !rest.is_empty() {
        let ends = || rest.match_indices([' ', '-']).map(|(at, _)| at).chain([rest.len()]);
        let card = ends().take_while(|end| *end <= 24).filter(|end| is_card(&rest[..*end])).last();
        let end = card.or(ends().next()).unwrap_or(rest.len());
        masked.push_str(if card.is_some() { "[card]" } else { &rest[..end] });
        let (separator, after) = rest[end..].split_at(usize::from(end < rest.len()));
        masked.push_str(separator);
        rest = after;
    }
    masked
}

fn is_card(number: &str) -> bool {
    let digits: Vec<u32> = number.chars().filter_map(|c| c.to_digit(10)).collect();
    let luhn = |(place, digit): (usize, &u32)| match digit * if place % 2 == 1 { 2 } else { 1 } {
        doubled @ 10.. => doubled - 9,
        plain => plain,
    };
    // Epoch times start with 1, and dates have groups of two.
    (13..=19).contains(&digits.len())
        && (2..=6).contains(&digits[0])
        && number.split([' ', '-']).rev().skip(1).all(|group| group.len() >= 4)
        && digits.iter().rev().enumerate().map(luhn).sum::<u32>() % 10 == 0
}
