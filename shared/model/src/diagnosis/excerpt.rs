//! Shortening text before it is masked. Half a secret matches no pattern, so none may be left.

use super::{chain, error_text::message_lines, token};

/// How much a cut may give up to end on a whole word.
const WORD_MAX_BYTES: usize = 200;
/// What is kept of a run of text that has nowhere to be cut: more than a title shows.
const RUN_KEPT_BYTES: usize = 120;
/// The longest local part of an address, which is also more than a card, an IBAN or a key id.
const SECRET_MAX_BYTES: usize = 64;
/// Of a card number, this much names only the bank.
const DIGITS_KEPT: usize = 6;

/// The error whole if it is short. Otherwise its frames go first, and its root cause goes last.
pub fn abridge(error: &str, max_bytes: usize) -> String {
    if error.len() <= max_bytes {
        return error.to_owned();
    }
    let messages = message_lines(error).collect::<Vec<_>>().join("\n");
    match chain::root_cause(error) {
        Some(root) if messages.len() > max_bytes => {
            let half = max_bytes / 2;
            format!("{}\nCaused by: {}", start_of(&messages, half), start_of(root, half))
        }
        _ => start_of(if messages.is_empty() { error } else { &messages }, max_bytes),
    }
}

/// Like [`token::cut`], but text without spaces keeps its start.
pub fn start_of(text: &str, max_bytes: usize) -> String {
    let by_words = token::cut(text, max_bytes);
    if text.len() <= max_bytes || by_words.len() + WORD_MAX_BYTES > max_bytes {
        return by_words;
    }
    let head = &text[..text.floor_char_boundary(max_bytes)];
    let mut end = head.trim_end_matches(could_be_in_secret).len();
    if head.len() - end > WORD_MAX_BYTES {
        end += start_of_run(&head[end..]).len();
    }
    // A URL's password may hold any punctuation, and is known only by the `@` after it.
    if let Some(scheme_end) = text[..end].rfind("://")
        && let Some(at) = text[scheme_end..].split(' ').next().and_then(|url| url.rfind('@'))
        && scheme_end + at >= end
    {
        end = scheme_end;
    }
    let kept = text[..end].trim_end_matches(|c: char| c.is_ascii_digit() || " +-.()".contains(c));
    let kept = if kept.is_empty() { &text[..text.floor_char_boundary(DIGITS_KEPT)] } else { kept };
    format!("{kept} …")
}

/// Whether an address, a token or a number could go on through this character.
fn could_be_in_secret(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase() || c.is_ascii_digit() || "._%+-@/".contains(c)
}

/// Ends away from any address, and outside anything that could be an IBAN or a key id.
fn start_of_run(run: &str) -> &str {
    let is_clear = |end: &usize| {
        let from = run.floor_char_boundary(end - SECRET_MAX_BYTES);
        let near = &run[from..run.floor_char_boundary(end + SECRET_MAX_BYTES)];
        !near.contains('@') && !near.contains("%40")
    };
    let mut ends = (RUN_KEPT_BYTES..run.len() - SECRET_MAX_BYTES).step_by(SECRET_MAX_BYTES);
    let kept = &run[..run.floor_char_boundary(ends.find(is_clear).unwrap_or(0))];
    let before_code = kept.trim_end_matches(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit());
    if kept.len() - before_code.len() <= SECRET_MAX_BYTES { before_code } else { kept }
}
