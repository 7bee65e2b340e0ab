//! The words in which people log that a message failed or is done.

use std::{collections::HashMap, sync::LazyLock};

use super::cause::{Pattern, cut, pattern};

const FAILURE_WORDS: &str = "error exception fail failed failing failure failures unsuccessfully \
    r-fault cannot unable couldn't";
const SUCCESS_WORDS: &str = "processed done completed complete finished succeeded success \
    successfully ok deleted handled acknowledged acked skipped skipping ignored";
/// These say that a message failed, and nothing about why.
const FILLER_WORDS: &str = "a adding an and as at attempt batch be been by could during \
    ended for from handle handler handling has id in it item job later mark marking message \
    messageid messages msg ms not occurred of on process processing processor queue raised record \
    records report reported reporting retried retry retrying returning sqs task the this to \
    unexpected unhandled unknown was when while will with";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sense {
    Failure,
    Success,
    Filler,
}

static SENSES: LazyLock<HashMap<&str, Sense>> = LazyLock::new(|| {
    let lists = [
        (FAILURE_WORDS, Sense::Failure),
        (SUCCESS_WORDS, Sense::Success),
        (FILLER_WORDS, Sense::Filler),
    ];
    lists
        .into_iter()
        .flat_map(|(list, sense)| list.split(' ').map(move |word| (word, sense)))
        .collect()
});

/// A word this long is an id.
const ID_BYTES: usize = 32;

static DETAILS: Pattern = Pattern::new(|| {
    pattern(concat!(
        r"^(?:.*? (?:error|err|reason)=|",
        r"(?:[ ,.;:'\])-]|\[[A-Za-z:]+\]:|[A-Za-z_]+=[^ ]*|(?:from|in|on|after) [^:]*: )*)",
    ))
});

/// How a message begins, up to its first value or payload. Only these words are the logger's own.
pub fn opening(message: &str) -> &str {
    let line = cut(message, 200);
    let line = line.split(['\n', '{', '"', ':', '(']).next().unwrap_or_default();
    let end = [" body", " payload", " '"].iter().filter_map(|mark| line.find(mark)).min();
    &line[..end.unwrap_or(line.len())]
}

pub fn tells_of_failure(message: &str) -> bool {
    let opening = opening(message);
    words(opening).any(|word| sense_of(word) == Some(Sense::Failure))
        || opening.contains("ould not ")
}

pub fn begins_with_failure(message: &str) -> bool {
    words(opening(message)).next().is_some_and(|word| sense_of(word) == Some(Sense::Failure))
}

pub fn tells_of_success(message: &str) -> bool {
    words(opening(message)).any(|word| sense_of(word) == Some(Sense::Success))
}

/// Whether `text` has only words that could be said of any message, such as `Processed.`
pub fn is_generic(text: &str) -> bool {
    let mut words = cut(text, 200).split(|letter: char| !letter.is_alphabetic());
    words.all(|word| word.is_empty() || sense_of(word).is_some())
}

/// The reason in a line such as `failed for <id>: card declined`. Nothing, if it gives none.
pub fn reason(line: &str, ids: &[String]) -> Option<String> {
    let line = line.trim();
    let first = ids.iter().filter_map(|id| Some((line.find(id.as_str())?, id.len()))).min();
    let Some((start, length)) = first else {
        return substantial(without_lead_in(line));
    };
    let (before, after) = (&line[..start], &line[start + length..]);
    let after = without_lead_in(without_details(after));
    let after = after.trim_end_matches(", adding it to batch item failures");
    let is_list = ids.iter().any(|id| after.starts_with(id.as_str()));
    let after = substantial(after).filter(|_| !is_list);
    after.or_else(|| substantial(without_label(without_lead_in(before))))
}

/// Drops what follows an id and comes before the reason, such as `[OrderJob] attempt=2 error=`.
fn without_details(after_id: &str) -> &str {
    &after_id[DETAILS.find(after_id).map_or(0, |details| details.end())..]
}

/// Drops `Processor failed: ` and the like, but not `payment failed: `.
fn without_lead_in(line: &str) -> &str {
    match line.split_once(": ") {
        Some((lead_in, rest)) if is_generic(lead_in) => rest,
        _ => line,
    }
}

/// Drops the `for messageId=` that introduced an id.
fn without_label(mut text: &str) -> &str {
    loop {
        text = text.trim_end_matches([' ', '=', ':', ',', '(', '[', '\'', '"', '{']);
        match text.rsplit_once(' ') {
            Some((rest, last)) if is_generic(last) && !tells_of_failure(last) => text = rest,
            _ => return text,
        }
    }
}

fn substantial(text: &str) -> Option<String> {
    let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let text = unquoted.filter(|inner| !inner.contains('"')).unwrap_or(text);
    (!is_generic(text)).then(|| text.to_owned())
}

/// Those before an id, and after it for as long as they are not about the payload.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut is_after_id = false;
    let words = text.split_whitespace().map(|word| word.trim_matches(['.', ',', '!', ';']));
    words.take_while(move |word| {
        is_after_id |= word.len() >= ID_BYTES;
        !is_after_id || word.len() >= ID_BYTES || is_generic(word)
    })
}

fn sense_of(word: &str) -> Option<Sense> {
    SENSES.get(word.to_ascii_lowercase().as_str()).copied()
}
