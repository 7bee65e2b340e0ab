//! Finding the words that matter in an error, a stack trace or a log line.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{envelopes::usual, findings::join_error, token};

const LOG_ERROR_MAX_BYTES: usize = 1_000;

/// The lines that are not stack frames.
pub(super) fn message_lines(error: &str) -> impl Iterator<Item = &str> {
    let mut in_python_frame = false;
    error.split(['\n', '\r']).filter_map(move |line| {
        let text = line.trim();
        in_python_frame = text.starts_with("File \"")
            || (in_python_frame && line.starts_with(char::is_whitespace));
        let is_frame = ["at ", "... ", "--- End", "Traceback (most", "Stack trace:", "#", "from /"]
            .iter()
            .any(|start| text.starts_with(start));
        (!text.is_empty() && !is_frame && !in_python_frame).then_some(text)
    })
}

/// The error whole if it is short. Otherwise its frames go first, since Python's cause comes last.
pub(super) fn abridge(error: &str, max_bytes: usize) -> String {
    if error.len() <= max_bytes {
        return error.to_owned();
    }
    let messages = message_lines(error).collect::<Vec<_>>().join("\n");
    token::cut(if messages.is_empty() { error } else { &messages }, max_bytes)
}

/// What a person would quote: `KeyError 'currency'`.
pub fn headline(error: &str) -> String {
    static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?:[\w$]+[.\\])*(?<class>[A-Z]\w*(?:Error|Exception|Fault))(?::\s+(?<quote>['\x22])?|\b)";
        Regex::new(pattern).expect("the pattern is tested")
    });
    let line = message_lines(error).next().unwrap_or(error);
    // Log lines begin with times, levels and request ids.
    let is_prefix = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric());
        (word.len() > 7 && token::is_id(word))
            || ["ERROR", "WARN", "WARNING", "FATAL", ""].contains(&word)
    };
    let words: Vec<_> = line.split_whitespace().skip_while(|word| is_prefix(word)).collect();
    let line = if words.is_empty() { line.to_owned() } else { words.join(" ") };

    let Some(found) = EXCEPTION.captures(&line) else { return line };
    let class = &found["class"];
    let whole = found.get_match();
    let after = &line[whole.end()..];
    match found.name("quote") {
        Some(quote) => format!("{class} {}{after}", quote.as_str()),
        None if whole.as_str().ends_with(' ') => format!("{class}: {after}"),
        None => format!("{}{class}{after}", &line[..whole.start()]),
    }
}

/// The error in one event of a consumer's log, if it has one.
///
/// Consumers log whole messages too, so anything like a JSON object is left out.
pub fn from_log_line(line: &str) -> Option<String> {
    static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)error|exception|fail|fatal|panic|timed out|traceback|invalid|denied|refused|reject|cannot|could not|unable";
        Regex::new(pattern).expect("the pattern is tested")
    });
    let start = line.find('{').unwrap_or(line.len());
    let prefix = &line[..start];
    let json = serde_json::from_str::<Value>(&line[start..]).ok();
    let is_structured = prefix.trim().is_empty() || prefix.trim_end().ends_with("Invoke Error");
    let text = match json.filter(|_| is_structured) {
        Some(record) => {
            let field = |names: &[&str]| names.iter().find_map(|name| record.get(name)?.as_str());
            let message = field(&["message", "msg"]).filter(|message| {
                FAILURE.is_match(&without_objects(message))
                    || field(&["level", "severity"]).is_some_and(|it| FAILURE.is_match(it))
            });
            usual::error_in(&record)
                .or(usual::error_in(&record["message"]))
                .or(join_error(None, message))?
        }
        None => Some(line.to_owned()).filter(|line| FAILURE.is_match(&without_objects(line)))?,
    };
    Some(abridge(without_objects(&text).trim(), LOG_ERROR_MAX_BYTES))
}

fn without_objects(text: &str) -> String {
    let mut kept = String::new();
    let mut depth = 0_usize;
    for c in text.chars() {
        match (c, depth) {
            ('{', 0) => kept.push_str("{…}"),
            (_, 0) => kept.push(c),
            _ => {}
        }
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_headline_is_what_a_person_would_quote() {
        for (error, expected) in [
            ("KeyError: 'currency'", "KeyError 'currency'"),
            (
                "Traceback (most recent call last):\n  File \"a.py\", line 3\n    x()\nValueError: no",
                "ValueError: no",
            ),
            (
                "java.lang.NullPointerException: order is null\n\tat a.B.c(B.java:1)",
                "NullPointerException: order is null",
            ),
            (
                "2026-03-01T09:30:00.123Z 0f5c1d2e-7b3a Task timed out after 3.00 seconds",
                "Task timed out after 3.00 seconds",
            ),
            ("[ERROR] message 0f5c1d2e failed: KeyError: 'sku'", "KeyError 'sku'"),
            ("503 Service Unavailable", "503 Service Unavailable"),
        ] {
            assert_eq!(headline(error), expected);
        }
    }

    #[test]
    fn a_log_line_gives_its_error_and_never_its_payload() {
        for (line, expected) in [
            (
                r#"ERROR m-1 failed on {"card": {"n": "sesame"}}: KeyError"#,
                Some("ERROR m-1 failed on {…}: KeyError"),
            ),
            (r#"{"level":"ERROR","message":"m-1 gave up","body":"sesame"}"#, Some("m-1 gave up")),
            (
                r#"{"msg":"m-1","err":{"type":"TypeError","message":"x is null"}}"#,
                Some("TypeError: x is null"),
            ),
            (r#"INFO received {"id": "m-1", "note": "error sesame"}"#, None),
            (r#"{"level":"INFO","message":"processing m-1"}"#, None),
        ] {
            assert_eq!(from_log_line(line).as_deref(), expected, "{line}");
        }
    }
}
