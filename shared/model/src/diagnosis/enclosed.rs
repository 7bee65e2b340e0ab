//! Where a quotation or a bracket ends, in the printed forms of many languages.

/// The length of the quotation or bracket that `text` begins with. One that is never closed runs to
/// the end, as it does when the text was cut. It is zero if the text begins with neither.
pub fn enclosed_len(text: &str) -> usize {
    match text.as_bytes() {
        [b'(', ..] => bracket_len(text.as_bytes(), b'(', b')'),
        [b'[', ..] => bracket_len(text.as_bytes(), b'[', b']'),
        [b'{', ..] => bracket_len(text.as_bytes(), b'{', b'}'),
        bytes => quotation_len(bytes).unwrap_or(0),
    }
}

fn bracket_len(bytes: &[u8], open: u8, close: u8) -> usize {
    let mut depth = 0_usize;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let quotation = if is_in_word(&bytes[..at]) { None } else { quotation_len(&bytes[at..]) };
        // A run of backslashes is passed at once, so that it is not counted again from each.
        at += quotation.unwrap_or_else(|| backslashes(&bytes[at..]).max(1));
        if byte == open {
            depth += 1;
        } else if byte == close {
            depth -= 1;
            if depth == 0 {
                break;
            }
        }
    }
    at
}

/// The apostrophe of `O'Hara` opens nothing, but that of Python's `b'…'` does.
fn is_in_word(before: &[u8]) -> bool {
    match before {
        [.., first, b'b' | b'r' | b'u'] => first.is_ascii_alphanumeric(),
        [.., last] => last.is_ascii_alphanumeric(),
        [] => false,
    }
}

/// Inside another string a quotation opens with `\"`, and its own quotes are written `\\\"`.
fn quotation_len(bytes: &[u8]) -> Option<usize> {
    let escapes = backslashes(bytes);
    let mark = *bytes.get(escapes).filter(|byte| b"\"'`".contains(byte))?;
    let mut run = 0;
    for (at, &byte) in bytes.iter().enumerate().skip(escapes + 1) {
        // This passes over an apostrophe, the doubled quotes of SQL and the triple ones of Python.
        let goes_on = bytes.get(at + 1).is_some_and(|it| it.is_ascii_alphanumeric() || *it == mark);
        if byte == mark && run % (2 * escapes + 2) == escapes && !goes_on {
            return Some(at + 1);
        }
        run = if byte == b'\\' { run + 1 } else { 0 };
    }
    Some(bytes.len())
}

fn backslashes(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| **byte == b'\\').count()
}
