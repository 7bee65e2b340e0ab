//! The words of an error that a person would quote.

use std::sync::LazyLock;

use regex::Regex;

use super::{chain, error_text::message_lines, log_prefix};

/// How far below a logger's own line its exception is looked for.
const LINES_SEARCHED: usize = 4;

/// What a person would quote: `KeyError 'currency'`.
///
/// That is the root cause of a chain, without a logger's prefix or its type's namespace.
pub fn headline(error: &str) -> String {
    let lines: Vec<_> = match chain::root_cause(error) {
        Some(root) => vec![tidy(root)],
        None => message_lines(error).take(LINES_SEARCHED).map(tidy).collect(),
    };
    let Some(first) = lines.first() else { return tidy(error) };
    let below = || lines[1..].iter().filter_map(|line| Typed::find(line)).find(|it| it.start == 0);
    match Typed::find(first).or_else(below) {
        Some(typed) => typed.quote(),
        None => without_namespace(first),
    }
}

fn tidy(line: &str) -> String {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = log_prefix::without_ids(log_prefix::strip(&line));
    if message.is_empty() { line } else { message }
}

/// An error's type, with its message after a colon or in brackets.
struct Typed<'l> {
    start: usize,
    class: &'l str,
    /// From the colon or the bracket on.
    rest: &'l str,
}

impl<'l> Typed<'l> {
    fn find(line: &'l str) -> Option<Self> {
        static TYPED: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?x-u)
                (?:[\w$]+[.\\])* (?<named>[A-Z]\w*(?:Error|Exception|Fault)) (?: :\x20 | \(['"] )
                # Without such an ending, only a namespace shows that a word is a type.
                | (?: \A[a-z]\w*\. | \b(?:\w+[.\\]){2,} ) (?<spaced>[A-Z][a-z0-9]\w*) :\x20
                | (?<whole> (?: \A[A-Z]\w*\. | \b(?:[A-Z]\w*::)+ ) [A-Z][a-z]\w* ) :\x20"#;
            Regex::new(pattern).expect("the pattern is tested")
        });
        let found = TYPED.captures(line)?;
        let class = found.name("named").or(found.name("spaced")).or(found.name("whole"))?;
        let typed = Self {
            start: found.get_match().start(),
            class: class.as_str(),
            rest: &line[class.end()..],
        };
        // A logger's name looks like such a type, and is followed by the real one.
        let next = TYPED.captures_at(line, found.get_match().end()).filter(|next| {
            found.name("spaced").is_some() && next.get_match().start() == found.get_match().end()
        });
        match next.and_then(|next| next.name("named")) {
            Some(class) => {
                Some(Self { class: class.as_str(), rest: &line[class.end()..], ..typed })
            }
            None => Some(typed),
        }
    }

    fn quote(&self) -> String {
        let Self { class, rest, .. } = self;
        let Some(message) = rest.strip_prefix(": ") else { return format!("{class}{rest}") };
        let message = log_prefix::strip(message);
        if let Some(inner) = first_in_brackets(message).filter(|_| *class == "AggregateException") {
            inner.to_owned()
        } else if message.starts_with(['\'', '"']) {
            format!("{class} {message}")
        } else {
            format!("{class}: {message}")
        }
    }
}

/// An `AggregateException` says only `One or more errors occurred. (first) (second)`.
fn first_in_brackets(message: &str) -> Option<&str> {
    let listed = message.split_once(" (")?.1.strip_suffix(')')?;
    listed.split(") (").next().filter(|first| !first.is_empty())
}

/// For a type with no message after it: `java.io.EOFException at start`.
fn without_namespace(line: &str) -> String {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| {
        // The first branch passes over a path that stands for a value, such as `‹job.LastError›`.
        let pattern = r"(?<path>‹[^‹›]*›)|(?-u:(?:[\w$]+[.\\])+(?<class>[A-Z]\w*(?:Error|Exception|Fault))\b)";
        Regex::new(pattern).expect("the pattern is tested")
    });
    CLASS.replace_all(line, "$path$class").into_owned()
}
