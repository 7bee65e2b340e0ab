//! What can be told of a word from its letters alone.

use crate::diagnosis::{pattern::vocabulary, token};

/// The last parts of the names of hosts and files.
#[rustfmt::skip]
const SUFFIXES: &[&str] = &[
    "ai", "au", "br", "ca", "cloud", "cn", "co", "com", "corp", "de", "dev", "edu", "es", "eu",
    "example", "fr", "gov", "internal", "io", "it", "jp", "lan", "local", "localdomain", "net", "nl",
    "org", "ru", "svc", "test", "uk", "us",
    "csv", "docx", "gif", "gz", "jpeg", "jpg", "parquet", "pdf", "png", "tmp", "txt", "xlsx",
];

/// Whether it belongs to a script that puts no space around a value: Thai, Lao, Burmese, Khmer,
/// Japanese, Chinese or Korean.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}')
}

/// The words in `not found`, `unit_price` or `AccessDenied`.
pub fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let mut start = 0;
        for (at, pair) in run.as_bytes().windows(2).enumerate() {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                pieces.push(&run[start..=at]);
                start = at + 1;
            }
        }
        pieces.push(&run[start..]);
    }
    pieces
}

/// `KeyError`, or a class with its package, as in `psycopg2.errors.UniqueViolation`.
pub fn is_type(word: &str) -> bool {
    let is_class = |class: &str| {
        class.starts_with(|c: char| c.is_ascii_uppercase())
            && class.ends_with(|c: char| c.is_ascii_lowercase())
            && !token::is_id(class)
    };
    let is_qualified = word.rsplit_once(['.', '\\']).is_some_and(|(package, class)| {
        is_class(class) && !token::is_id(package) && !package.contains([' ', '/', '@'])
    });
    vocabulary::is_exception(word) || is_qualified
}

/// `ECONNRESET` or `ER_DUP_ENTRY`.
pub fn is_constant(word: &str) -> bool {
    word.len() > 4
        && (word.starts_with('E') || word.contains('_'))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// Whether a programmer wrote it, as with `PutItem`, `ENOENT` and `503`, or it is a whole phrase in
/// a script with no spaces. Either way, an error with another in its place has another cause.
pub fn is_significant(word: &str) -> bool {
    const NAME_MAX_CHARS: usize = 3;
    let has_inner_capital = word.len() > 3
        && word.as_bytes().windows(2).any(|pair| pair[0] != b'-' && pair[1].is_ascii_uppercase());
    let is_phrase = word.starts_with(is_unspaced) && word.chars().count() > NAME_MAX_CHARS;
    has_inner_capital || is_phrase || token::has_digit(word) || vocabulary::is_exception(word)
}

pub fn is_host_or_file(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, suffix)| SUFFIXES.contains(&suffix))
}
