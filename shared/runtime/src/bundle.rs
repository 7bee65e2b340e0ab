//! `DLO_SETTINGS`: the rarer variables in one, so that the template asks one question for them all.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

/// Nothing here needs a permission, so nothing here needs a parameter of its own.
pub const BUNDLED: [&str; 23] = [
    "DLO_ALLOW_REDRIVE_POLICY",
    "DLO_CHAT_CHANNEL",
    "DLO_ERROR_PATHS",
    "DLO_IGNORE",
    "DLO_KIND_PATHS",
    "DLO_MASK_KEYS",
    "DLO_MASK_PATTERNS",
    "DLO_MENTION",
    "DLO_MIN_LETTERS",
    "DLO_PAGE",
    "DLO_PAGER_URL",
    "DLO_SPLIT_PATHS",
    "DLO_TRACKER_ASSIGNEE",
    "DLO_TRACKER_BROWSE_URL",
    "DLO_TRACKER_CLOSE",
    "DLO_TRACKER_CLOSE_RESOLUTION",
    "DLO_TRACKER_CLOSE_TRANSITION",
    "DLO_TRACKER_DECLINED",
    "DLO_TRACKER_FIELDS",
    "DLO_TRACKER_ISSUE_TYPE",
    "DLO_TRACKER_LABELS",
    "DLO_TRACKER_PROJECTS",
    "DLO_TRACKER_REOPEN_TRANSITION",
];

#[derive(Debug, Default)]
pub struct Bundle {
    pub values: BTreeMap<String, String>,
    /// A sentence for each part that was left out.
    pub problems: Vec<String>,
}

/// Reads `NAME=value; NAME=value`, or a JSON object. The `DLO_` of each name may be left out.
pub fn parse(text: &str) -> Bundle {
    // A value may hold a `;`, so only one that comes before another name ends it.
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|[;\n])\s*([A-Za-z_-]{4,})\s*=").expect("the pattern is tested")
    });
    let text = text.trim();
    let mut bundle = Bundle::default();
    let wrong = |expected: &str| format!("`DLO_SETTINGS` is wrong; expected {expected}");
    let pairs: Vec<_> = if let Ok(Value::Object(fields)) = serde_json::from_str(text) {
        fields
            .into_iter()
            .map(|(name, value)| {
                (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            })
            .collect()
    } else {
        let mut values = NAME.split(text);
        if values.next().is_some_and(|before| !before.is_empty()) {
            bundle.problems.push(wrong("`NAME=value; NAME=value`, or a JSON object"));
        }
        NAME.captures_iter(text)
            .zip(values)
            .map(|(name, value)| {
                (name[1].to_owned(), value.trim().trim_end_matches(';').to_owned())
            })
            .collect()
    };
    for (name, value) in pairs {
        let name = format!(
            "DLO_{}",
            name.to_ascii_uppercase().replace('-', "_").trim_start_matches("DLO_")
        );
        if BUNDLED.contains(&name.as_str()) {
            bundle.values.insert(name, value);
        } else {
            bundle.problems.push(wrong(&format!("no `{name}`, but any of {}", BUNDLED.join(", "))));
        }
    }
    bundle
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_settings() {
        let expected = [
            ("DLO_MASK_KEYS".into(), "a;b".into()),
            ("DLO_TRACKER_FIELDS".into(), r#"{"x":1}"#.into()),
        ]
        .into();
        for text in [
            r#"MASK_KEYS=a;b;TRACKER_FIELDS={"x":1};"#,
            "dlo_mask_keys = a;b\r\n\r\n tracker-fields={\"x\":1}\r\n",
            r#"{"DLO_MASK_KEYS": "a;b", "tracker_fields": {"x": 1}}"#,
        ] {
            let Bundle { values, problems } = parse(text);
            assert_eq!((&values, problems.len()), (&expected, 0), "{text}");
        }
    }

    #[test]
    fn a_misspelt_or_privileged_name_is_refused_and_the_rest_are_kept() {
        for (mistake, named) in [
            ("MASK_KEY=a", "no `DLO_MASK_KEY`"),
            ("MODE=drain", "no `DLO_MODE`"),
            ("just words", "`NAME=value; NAME=value`"),
        ] {
            let Bundle { values, problems } = parse(&format!("{mistake}; KIND_PATHS=kind"));
            assert_eq!(values, [("DLO_KIND_PATHS".into(), "kind".into())].into());
            assert!(matches!(&problems[..], [problem] if problem.contains(named)), "{problems:?}");
        }
    }
}
