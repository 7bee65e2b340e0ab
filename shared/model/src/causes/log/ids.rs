//! Finding message ids, both the wanted ones and those of the messages around them.

use std::collections::HashSet;

use super::{cause::cut, entry::Entry, phrases, prefix::Level};

const UUID_BYTES: usize = 36;
/// The words that introduce a message id, in lower case and without `_`.
const MESSAGE_LABELS: &[&str] = &["messageid", "messageids", "message", "msgid", "record"];

/// A wanted id or a UUID, and the word before it.
struct Mention<'a> {
    id: &'a str,
    label: &'a str,
}

/// The message ids in each entry, each once and in the order written.
///
/// Another message's id is a UUID that stands where a wanted id stands in some other line. That
/// keeps out the ids of requests, traces, orders and the messages that the consumer sends.
pub fn message_ids(
    entries: &[Entry],
    wanted: &HashSet<&str>,
    request_ids: &HashSet<&str>,
) -> Vec<Vec<String>> {
    let shortest = wanted.iter().map(|id| id.len()).fold(UUID_BYTES, usize::min).max(1);
    let mentions: Vec<_> =
        entries.iter().map(|entry| mentions(entry, wanted, request_ids, shortest)).collect();
    let with_forms = || {
        entries.iter().zip(&mentions).flat_map(|(entry, mentions)| {
            let first_word = first_word(entry.message());
            mentions.iter().map(move |mention| (mention.id, (first_word, mention.label)))
        })
    };
    let forms: HashSet<_> =
        with_forms().filter(|(id, _)| wanted.contains(id)).map(|(_, form)| form).collect();
    let is_message_form = |form: &(&str, &str)| {
        forms.contains(form) || (forms.is_empty() && is_message_label(form.1))
    };
    let known: HashSet<&str> =
        with_forms().filter(|(_, form)| is_message_form(form)).map(|(id, _)| id).collect();

    let ids_in = |(entry, mentions): (&Entry, &Vec<Mention>)| {
        let mut seen = HashSet::new();
        let ids = mentions.iter().map(|mention| mention.id);
        let mut ids: Vec<&str> = ids.filter(|id| known.contains(id) && seen.insert(*id)).collect();
        // An error that names its message is about that message, though we know nothing of it.
        let is_failure =
            entry.prefix.level > Some(Level::Info) || phrases::tells_of_failure(entry.message());
        if ids.is_empty() && !mentions.is_empty() && is_failure {
            let labelled = mentions.iter().find(|mention| is_message_label(mention.label));
            ids.extend(labelled.map(|mention| mention.id));
        }
        ids.into_iter().map(str::to_owned).collect()
    };
    entries.iter().zip(&mentions).map(ids_in).collect()
}

fn mentions<'a>(
    entry: &'a Entry,
    wanted: &HashSet<&str>,
    request_ids: &HashSet<&str>,
    shortest: usize,
) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    let mut label = "";
    for token in tokens(&entry.text) {
        if token.len() >= shortest && wanted.contains(token) {
            mentions.push(Mention { id: token, label });
        } else if is_uuid(token) {
            if !request_ids.contains(token) {
                mentions.push(Mention { id: token, label });
            }
        } else if token.bytes().all(|byte| !byte.is_ascii_digit()) {
            // `message id <uuid>` is labelled by its first word.
            if !(token.eq_ignore_ascii_case("id") && is_message_label(label)) {
                label = token;
            }
        }
    }
    mentions
}

/// Runs of letters, digits, `-` and `_`. The `n` of an escaped line break is not part of one.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split('\\').enumerate().map(|(index, piece)| {
        piece.strip_prefix(['n', 'r', 't']).filter(|_| index > 0).unwrap_or(piece)
    });
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter);
    pieces.flat_map(move |piece| piece.split(is_separator)).filter(|token| !token.is_empty())
}

/// The first word that is the same for every message, which tells one kind of line from another.
fn first_word(message: &str) -> &str {
    let mut tokens = tokens(cut(message, 200));
    tokens.find(|token| token.bytes().all(|byte| byte.is_ascii_alphabetic())).unwrap_or_default()
}

fn is_message_label(label: &str) -> bool {
    let label = cut(label, 20).replace(['_', '-'], "").to_ascii_lowercase();
    MESSAGE_LABELS.contains(&label.as_str())
}

fn is_uuid(token: &str) -> bool {
    token.len() == UUID_BYTES
        && token.bytes().enumerate().all(|(index, byte)| match index {
            8 | 13 | 18 | 23 => byte == b'-',
            _ => byte.is_ascii_hexdigit(),
        })
}
