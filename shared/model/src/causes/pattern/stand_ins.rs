//! Preparing a line for the lexer, which cannot change because released fingerprints depend on it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::spelling;

/// What varies, and would come out of the lexer as several words.
const VARYING: [&str; 5] = [
    // The path that stands for a letter's value.
    r"‹[^‹› ]+›",
    // MAC and IPv6 addresses.
    r"(?-u:\b)[[:xdigit:]]{1,4}(?:(?:::?|-)[[:xdigit:]]{1,4}){2,}(?-u:\b)",
    r"(?-u:\b)[[:xdigit:]]{4}::[[:xdigit:]]{1,4}(?-u:\b)",
    // Windows paths.
    r#"(?:(?-u:\b)[A-Z]:\\|(?-u:\B)\\\\[[:alpha:]])[^ '"]*"#,
    // A request's id may be all letters. Lambda puts `Error:` after it, on some platforms only.
    r"(?i-u:request[ _-]?id)[:=] ?[[:alnum:]+/=-]+(?: Error:)?",
];

/// The line with `0@@@` over what varies, and spaces over text that has none. Every byte keeps its
/// place, so a token's span is also its span in the line.
pub fn with_stand_ins(line: &str) -> String {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&VARYING.join("|")).expect("the pattern is tested"));
    let stand_in = |found: &Captures<'_>| format!("0{}", "@".repeat(found[0].len() - 1));
    let mut prepared = String::with_capacity(line.len());
    for c in PATTERN.replace_all(line, stand_in).chars() {
        if spelling::is_unspaced(c) {
            prepared.push_str(&" ".repeat(c.len_utf8()));
        } else {
            prepared.push(c);
        }
    }
    prepared
}
