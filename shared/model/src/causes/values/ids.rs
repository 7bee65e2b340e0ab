//! Choosing the values that best tell one letter from all others.

use std::cmp::Reverse;

use crate::{causes::pattern::spelling, diagnosis::token};

const MAX_IDS: usize = 5;
/// A shorter value turns up in other letters' errors by chance.
const ID_LEAST_BYTES: usize = 7;
const ID_MAX_BYTES: usize = 128;
/// A UUID's. To be longer than that makes an id no rarer.
const ENOUGH_CHARACTERS: usize = 32;
const TIME_WORDS: [&str; 7] = ["at", "created", "date", "time", "timestamp", "ts", "updated"];

/// The best so far, and the best of them first.
#[derive(Default)]
pub struct Ids(Vec<String>);

impl Ids {
    pub fn consider(&mut self, path: &str, value: &str) {
        if is_id(value) && !is_time(path, value) && !self.0.iter().any(|known| known == value) {
            self.0.push(value.to_owned());
            self.0.sort_by_key(|id| Reverse(rarity(id)));
            self.0.truncate(MAX_IDS);
        }
    }

    pub fn best(&self) -> &[String] {
        &self.0
    }
}

fn is_id(value: &str) -> bool {
    (ID_LEAST_BYTES..=ID_MAX_BYTES).contains(&value.len())
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && token::is_id(value)
}

/// Other letters and the log's own lines have the same dates and times.
fn is_time(path: &str, value: &str) -> bool {
    let names_time = |word: &&str| TIME_WORDS.iter().any(|time| time.eq_ignore_ascii_case(word));
    value.parse::<jiff::civil::Date>().is_ok_and(|_| value.contains('-'))
        || spelling::pieces(path).last().is_some_and(names_time)
}

fn rarity(id: &str) -> usize {
    id.bytes().filter(u8::is_ascii_alphanumeric).count().min(ENOUGH_CHARACTERS)
}
