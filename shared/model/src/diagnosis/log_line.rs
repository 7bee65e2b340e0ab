//! Finding the error in one event of a log.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{enclosed::enclosed_len, envelopes::usual, excerpt::abridge, reading::join_error};

const LOG_ERROR_MAX_BYTES: usize = 1_000;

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
    let mut rest = text;
    while let Some(start) = rest.find('{') {
        kept.push_str(&rest[..start]);
        kept.push_str("{…}");
        rest = &rest[start + enclosed_len(&rest[start..])..];
    }
    kept + rest
}

#[cfg(test)]
mod tests {
    use super::*;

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
            (r#"failed on {"a": "\"}", "b": "sesame"} twice"#, Some("failed on {…} twice")),
            (r"failed on {'a': '}', 'b': 'sesame'} twice", Some("failed on {…} twice")),
            (r#"failed on {\"a\":\"}\",\"b\":\"sesame\"} twice"#, Some("failed on {…} twice")),
            ("failed on {name=O'Hara :), b=sesame} twice", Some("failed on {…} twice")),
            (r#"INFO received {"id": "m-1", "note": "error sesame"}"#, None),
            (r#"{"level":"INFO","message":"processing m-1"}"#, None),
        ] {
            assert_eq!(from_log_line(line).as_deref(), expected, "{line}");
        }
    }
}
