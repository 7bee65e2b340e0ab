//! Removing the payloads and objects that an error prints, whoever's they are.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{
    brackets::{cut_length, enclosed_length},
    replies,
};

/// The rest of an error with more is dropped, which keeps the time linear.
const MAX_DUMPS: usize = 40;

/// What comes before a dump. Each has one group, which starts where the dump does.
const OPENINGS: [&str; 11] = [
    // Pydantic cuts out the middle of a value, so its brackets and quotes need not match.
    r"input_value=(?<pydantic>[^\n]*), input_type=",
    // A value that is said to be the input, and PostgreSQL's rows.
    r#"(?i-u:\b(?:payload|body|event|record|input|input_value|data|args|kwargs|params))=[[:word:].]*?(?<input>[{\[('"])"#,
    r"(?i-u:\b(?:payload|event|record|input|parameters|params)):? [[:word:].]*?(?<labelled>[{\[(]['\x22{(]|\{)",
    r"(?:row contains |\)=)(?<row>\()",
    // `Order(name=…)`, `Order[name=…]`, Go's `map[name:…]` and PHP's `Array ( [name] => … )`.
    r"[A-Z][[:word:]]*(?:@[[:xdigit:]]+)?(?<object>[(\[] ?[[:word:]]+(?: ?=|: ))",
    r"(?:(?-u:\b)map|Array\s*)(?<map>\[[[:word:]]+:|\(\s*\[)",
    r"#(?<ruby><[A-Z][[:word:]:]* )",
    r"(?<xml><\?xml|<[[:alpha:]!][^<>\n]*>\s*<[[:alpha:]]|<[[:word:]:]+>[^<>\n]*</)",
    r#"(?<list>\[\s*[{(\[]\s*\\*['"{]|\[\s*\{)"#,
    r#"(?<strings>\[\s*(?:'(?:[^'\\\n]|\\.)*\\?(?:',|'?$)|"(?:[^"\\\n]|\\.)*\\?(?:",|"?$)))"#,
    r"(?<braces>\{)",
];
/// Lists after these words hold names, which are part of the cause.
const BEFORE_NAMES: [&str; 8] =
    ["arguments", "attributes", "columns", "fields", "keys", "missing", "of", "properties"];

/// The code and message of an error reply stay.
pub fn without_dumps(error: &str) -> String {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&OPENINGS.join("|")).expect("the pattern is tested"));
    let mut kept = String::new();
    let mut rest = error;
    for _ in 0..MAX_DUMPS {
        let Some(opening) = OPENING.captures(rest) else { return kept + rest };
        let Some(group) = opening.iter().skip(1).flatten().next() else { break };
        let (before, from) = rest.split_at(group.start());
        kept.push_str(before);
        if is_harmless(&opening, &kept, from) {
            // Each of these starts with a bracket, and there may be a dump inside it.
            kept.push_str(&from[..1]);
            rest = &from[1..];
        } else {
            let (dump, after) = from.split_at(length(&opening, &kept, from));
            let is_input = ["pydantic", "input", "labelled", "row"];
            let could_be_reply = is_input.iter().all(|name| opening.name(name).is_none())
                || before.to_ascii_lowercase().ends_with("body=");
            let summary = could_be_reply.then(|| replies::summary(&kept, dump)).flatten();
            kept.push_str(summary.as_deref().unwrap_or(elided(dump)));
            rest = after;
        }
    }
    kept + "…"
}

fn is_harmless(opening: &Captures<'_>, before: &str, from: &str) -> bool {
    if opening.name("braces").is_some() {
        // `{}`, the `{id}` of a route, and a lone `{` that a parser complains of.
        let name_end = from[1..].trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
        return name_end.starts_with('}')
            || from.starts_with("{…}")
            || from.starts_with("{' ")
            || from.starts_with("{ in JSON");
    }
    if opening.name("strings").is_some() {
        let word = before.trim_end_matches([' ', ':']).rsplit(' ').next().unwrap_or_default();
        return BEFORE_NAMES.contains(&word);
    }
    // The owner needs to know which host `HTTPSConnectionPool(host=…)` could not reach.
    opening.name("object").is_some() && from.starts_with("(host=") && before.contains("HTTP")
}

fn length(opening: &Captures<'_>, before: &str, from: &str) -> usize {
    if let Some(value) = opening.name("pydantic") {
        return value.len();
    }
    if opening.name("xml").is_some() {
        let last_tag_end = from.rfind("</").and_then(|at| Some(at + from[at..].find('>')? + 1));
        let end = last_tag_end.unwrap_or(0);
        let is_cut = end == 0 || from[end..].trim_start().starts_with('<');
        return if is_cut { end + cut_length(&from[end..]) } else { end };
    }
    let length = enclosed_length(from);
    length + overrun(before, &from[..length], &from[length..])
}

/// Java and Go print strings without quotes, so a bracket in one seems to close the dump. It really
/// ends at the last bracket on the line, if that one closes nothing else.
fn overrun(before: &str, dump: &str, after: &str) -> usize {
    let (open, close) = match dump.chars().next() {
        Some('{') => ('{', '}'),
        Some('[') => ('[', ']'),
        Some('(') => ('(', ')'),
        _ => return 0,
    };
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split('\n').next().unwrap_or_default();
    let count = |bracket: char| before.matches(bracket).count() + after.matches(bracket).count();
    if count(close) > count(open) { after.rfind(close).map_or(0, |at| at + 1) } else { 0 }
}

fn elided(dump: &str) -> &'static str {
    match dump.chars().next() {
        Some('{') => "{…}",
        Some('[') => "[…]",
        Some('(') => "(…)",
        Some('<') => "<…>",
        _ => "…",
    }
}
