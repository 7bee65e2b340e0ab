//! Filter patterns for unstructured text, with the documented rules and limits.

use std::sync::LazyLock;

use dlo_runtime::aws::AwsError;
use regex::Regex;

use crate::refusal;

const PATTERN_MAX_CHARS: usize = 1024;
/// An operator, and then a quoted phrase, a regular expression or a word.
const TERM: &str = r#"^([?-]?)(?:"((?:[^"\\]|\\.)+)"|%([ -$&'*-~]+)%|([A-Za-z0-9_]+))(?: +|$)"#;

static TERM_REGEX: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(TERM));

pub struct Pattern {
    required: Vec<Regex>,
    excluded: Vec<Regex>,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, AwsError> {
        let invalid = || refusal("InvalidParameterException");
        let compile = |source: &str| Regex::new(source).map_err(|_| invalid());
        if text.chars().count() > PATTERN_MAX_CHARS {
            return Err(invalid());
        }
        let (mut required, mut excluded, mut optional) = (Vec::new(), Vec::new(), Vec::new());
        let mut rest = text.trim();
        while !rest.is_empty() {
            let term = TERM_REGEX
                .as_ref()
                .ok()
                .and_then(|term| term.captures(rest))
                .ok_or_else(invalid)?;
            let source = match term.get(2).or(term.get(4)) {
                Some(literal) => regex::escape(&literal.as_str().replace("\\\"", "\"")),
                None => term[3].to_owned(),
            };
            match &term[1] {
                "?" => optional.push(source),
                "-" => excluded.push(compile(&source)?),
                _ => required.push(compile(&source)?),
            }
            rest = &rest[term[0].len()..];
        }
        // Beside any other kind of term, the optional ones are ignored.
        if required.is_empty() && excluded.is_empty() && !optional.is_empty() {
            required.push(compile(&optional.join("|"))?);
        }
        Ok(Self { required, excluded })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.required.iter().all(|term| term.is_match(text))
            && !self.excluded.iter().any(|term| term.is_match(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_documented_rules() {
        for (pattern, expected) in [
            ("", true),
            ("ERROR disk", true),
            ("error", false),
            ("ERROR network", false),
            ("?network ?\"is full\"", true),
            ("?network ?memory", false),
            ("ERROR ?network", true),
            ("ERROR -disk", false),
            ("%d[a-z]+k%", true),
        ] {
            let matches = Pattern::parse(pattern).unwrap().matches("ERROR the disk is full");
            assert_eq!(matches, expected, "{pattern}");
        }
        for pattern in ["a-b", "\"open", "%(a)%", "%é%", &"a".repeat(1025)] {
            assert!(Pattern::parse(pattern).is_err(), "{pattern}");
        }
    }
}
