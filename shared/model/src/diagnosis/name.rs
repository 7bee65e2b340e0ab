//! Telling a name from data. A kind is shown in titles, so only a name may be one.

use std::borrow::Cow;

use super::token;

const NAME_MAX_BYTES: usize = 200;
const PHRASE_MAX_WORDS: usize = 4;
/// Chinese, Japanese and Thai have no spaces, so only its length tells a name from a sentence.
const CASELESS_MAX_LETTERS: usize = 8;
const PUNCTUATION: &str = "._-:/\\#@$+^`|<>[]";
/// The words that stay in lower case in `Added to Cart`.
const SMALL_WORDS: [&str; 12] =
    ["a", "and", "at", "by", "for", "from", "in", "of", "on", "the", "to", "via"];

/// A name as code spells it: `OrderPlaced`, `order.placed` or `App\Jobs\Charge@handle`.
pub fn identifier(text: &str) -> Option<Cow<'_, str>> {
    let text = text.trim();
    let is_program = text.starts_with(['/', '.']);
    (is_word(text) && !is_program && !is_id(text)).then(|| without_at_sign(text))
}

/// An identifier, a topic's path, a .NET type with its assembly, or a label such as `Order Placed`.
pub fn label(text: &str) -> Option<Cow<'_, str>> {
    let text = text.trim();
    if text.contains(' ') {
        let is_name = text.len() <= NAME_MAX_BYTES && (is_phrase(text) || is_qualified(text));
        is_name.then_some(text.into())
    } else {
        (is_word(text) && !is_id(text)).then(|| without_at_sign(text))
    }
}

/// Whether an object's key differs from letter to letter. `isBase64Encoded` does not.
pub fn is_id_key(key: &str) -> bool {
    if !token::is_id(key) {
        return false;
    }
    let mut words = Vec::new();
    let mut start = 0;
    for (at, pair) in key.as_bytes().windows(2).enumerate() {
        if pair[1].is_ascii_uppercase()
            && (pair[0].is_ascii_lowercase() || pair[0].is_ascii_digit())
        {
            words.push(&key[start..=at]);
            start = at + 1;
        }
    }
    words.push(&key[start..]);
    let is_plain = |word: &str| word.len() > 1 && word.bytes().all(|it| it.is_ascii_alphabetic());
    !(token::has_digit(key)
        && words.iter().all(|word| is_plain(word) || token::is_numbered_name(word)))
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

fn is_word(text: &str) -> bool {
    let is_caseless = |c: &char| c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase();
    text.len() <= NAME_MAX_BYTES
        && text.contains(char::is_alphanumeric)
        && text.chars().all(|c| c.is_alphanumeric() || PUNCTUATION.contains(c))
        && text.chars().filter(is_caseless).count() <= CASELESS_MAX_LETTERS
        && !is_address(text)
}

/// After `@` a name has a class's method or a version. Anything else is a mailbox or a login.
fn is_address(text: &str) -> bool {
    let Some((before, after)) = text.split_once('@') else { return false };
    let is_class = before.contains('\\') || before.starts_with(char::is_uppercase);
    let is_method = after.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_version = after.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.')
        && after.matches('.').count() < 3;
    !(is_version || (is_class && is_method))
}

/// Grouping takes any word with `@` in it for an address, so `Class@method` is `Class#method`.
fn without_at_sign(name: &str) -> Cow<'_, str> {
    if name.contains('@') { name.replace('@', "#").into() } else { name.into() }
}

/// `evt_1NqX8f2eZvKY` is an id with a prefix. `order.104233.placed` is a name with an id in it.
fn is_id(text: &str) -> bool {
    let parts = || text.split(|c: char| !c.is_alphanumeric());
    let is_plain = |part: &&str| {
        part.len() > 2
            && part.chars().all(char::is_alphabetic)
            && !part.bytes().all(|byte| byte.is_ascii_hexdigit())
            && !token::is_random(part)
    };
    let is_number = text.len() > 4 && !text.contains(char::is_alphabetic);
    is_number || (parts().any(is_serial) && parts().filter(is_plain).count() < 2)
}

/// Stricter than [`token::is_id`], which also takes `Form1099Filed` for an id.
fn is_serial(part: &str) -> bool {
    let numbers = || part.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
    token::is_random(part) || numbers().count() > 2 || numbers().any(|run| run.len() > 5)
}

/// A few words in one style. A sentence has punctuation, ids, or capitals for someone's name.
fn is_phrase(text: &str) -> bool {
    let words: Vec<_> = text.split(' ').collect();
    let is_plain = |word: &&str| {
        word.starts_with(char::is_alphanumeric)
            && word.ends_with(|c: char| c.is_alphanumeric() || c == ':')
            && !word.contains(['@', '/', '\\', '.', '|', '<', '>'])
            && !(word.len() > 3 && token::is_id(word))
            && is_word(word)
    };
    let is_capitalised = |word: &&str| {
        let is_acronym = !word.contains(char::is_lowercase);
        word.starts_with(char::is_uppercase) && !is_acronym
    };
    let is_lower =
        |word: &&str| word.starts_with(char::is_lowercase) && !SMALL_WORDS.contains(word);
    let is_mixed = words[1..].iter().any(is_capitalised) && words.iter().any(is_lower);
    words.len() <= PHRASE_MAX_WORDS && words.iter().all(is_plain) && !is_mixed
}

/// `Shop.Paid, Shop, Version=1.0.0.0`
fn is_qualified(text: &str) -> bool {
    let Some((class, assembly)) = text.split_once(", ") else { return false };
    class.contains('.')
        && is_word(class)
        && assembly.split(", ").flat_map(|it| it.split('=')).all(is_word)
}
