//! What a logger writes before the message: time, level, thread and its own name.

use super::{
    cause::{EXCEPTION_NAME, Pattern, cut, pattern},
    phrases,
};

/// A level further into the line than this is part of the message.
const MAX_PREFIX_BYTES: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Info,
    Warning,
    Error,
}

impl Level {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "trace" | "trce" | "debug" | "dbug" | "dbg" | "info" | "inf" | "information"
            | "notice" => Some(Self::Info),
            "warn" | "wrn" | "warning" => Some(Self::Warning),
            "error" | "err" | "fail" | "fatal" | "ftl" | "severe" | "crit" | "critical"
            | "panic" => Some(Self::Error),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Prefix {
    pub level: Option<Level>,
    /// Empty if the line names none.
    pub thread: String,
    /// The Lambda invocation's.
    pub request_id: Option<String>,
    /// Where the message begins.
    pub length: usize,
}

static TIME: Pattern = Pattern::new(|| {
    pattern(
        r"^(?:[DIWEF], )?\[?(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ])?[0-9]{2}:[0-9]{2}:[0-9]{2}[0-9.,]*(?:Z| ?[+-][0-9:]{4,5})?\]?:?[ \t]*",
    )
});

/// A few fields may come before the level, but only in a line that begins with a time or a tag.
static LEVEL: Pattern = Pattern::new(|| {
    pattern(
        r"^((?:\[[^\]\n]*\] *|[^ \t\n{:]+[ \t]+){0,6}?)(?:\[|[a-z]+\.)?(TRACE|DEBUG|DBG|INFO|INF|NOTICE|WARNING|WARN|WRN|ERROR|ERR|FATAL|FTL|SEVERE|CRITICAL)(?:/([^\]\n]*))?(?: *\]:?|:|[ \t]|$)",
    )
});

/// .NET's levels, on Lambda and on a console, and the lower-case ones of Node's loggers.
static LOWER_CASE_LEVEL: Pattern = Pattern::new(|| {
    pattern(
        r"^(?:([0-9a-f-]{36}\t)([a-z]{4})\t|(trce|dbug|info|warn|fail|crit): [^ \n]+\[[0-9]+\]|\[([A-Za-z]{4,11})\]:?|(info|warn|debug):)",
    )
});

/// One field between the level and the message.
static FIELD: Pattern = Pattern::new(|| {
    pattern(
        r#"^[ \t]*(?:[0-9T:.-]{19,}Z[ \t]|[0-9a-f-]{36}\t|[0-9]+ --- |\[[^\]\n{"']*\]:? |[-|:]{1,3} |Lambda runtime invoke\{[^}\n]*\}:)"#,
    )
});

/// A logger's name and what parts it from the message.
static LOGGER: Pattern = Pattern::new(|| {
    pattern(
        r"^(?:[A-Za-z_][A-Za-z0-9_.]*:(?-u:\b)|[ \t]*(?:[A-Za-z_][A-Za-z0-9_.$:]* +(?:--?|:) |[a-z_][a-z0-9_]*(?:(?:\.|::)[A-Za-z0-9_]+)+: |(?:root|__main__):? ))",
    )
});

/// A logger's name can be one plain word, but so can the beginning of a message.
static PLAIN_LOGGER: Pattern = Pattern::new(|| pattern(r"^ *[a-z_]+: "));

static EXCEPTION: Pattern = Pattern::new(|| pattern(&format!(r"^[ \t]*{EXCEPTION_NAME}[: ]")));
static THREAD: Pattern = Pattern::new(|| {
    pattern(r"\[[^\]\n]*\]|TID-[0-9a-z]+|(?:Thread|ThreadPoolExecutor|Process)-[0-9_]+")
});
static UUID: Pattern = Pattern::new(|| pattern(r"[0-9a-f]{8}-[0-9a-f-]{27}"));
static REQUEST_ID: Pattern =
    Pattern::new(|| pattern(r#"(?:\t|requestId=")([0-9a-f]{8}-[0-9a-f-]{27})[\t"]"#));

impl Prefix {
    pub fn of(text: &str) -> Self {
        let line = cut(text, MAX_PREFIX_BYTES).lines().next().unwrap_or_default();
        let after_time = TIME.find(line).map_or(0, |time| time.end());
        let mut prefix = Self { length: after_time, ..Self::default() };
        prefix.read_level(line);
        if prefix.level.is_none() {
            return prefix;
        }
        while let Some(field) = FIELD.find(&line[prefix.length..]) {
            prefix.length += field.end();
        }
        let rest = &line[prefix.length..];
        if let Some(logger) = LOGGER.find(rest).filter(|_| !EXCEPTION.is_match(rest)) {
            prefix.length += logger.end();
        } else if let Some(logger) = PLAIN_LOGGER.find(rest) {
            // Lambda's own formats, which have tabs, name no logger.
            let may_name_one = after_time > 0 && !line[..prefix.length].contains('\t');
            if may_name_one && !phrases::tells_of_failure(logger.as_str()) {
                prefix.length += logger.end();
            }
        }
        let fields = &line[after_time..prefix.length];
        let tags = THREAD.find_iter(fields).map(|tag| tag.as_str());
        prefix.thread.extend(tags.filter(|tag| names_a_thread(tag)));
        prefix.request_id = REQUEST_ID.captures(&line[..prefix.length]).map(|id| id[1].to_owned());
        prefix
    }

    fn read_level(&mut self, line: &str) {
        let rest = &line[self.length..];
        if let Some(found) = LOWER_CASE_LEVEL.captures(rest) {
            self.level = found.iter().skip(2).flatten().find_map(|it| Level::named(it.as_str()));
            if self.level.is_some() {
                self.length += found[0].len();
                return;
            }
        }
        let Some(found) = LEVEL.captures(rest) else { return };
        // One word may be the logger's name, but two are the beginning of a sentence.
        let words = found[1].split_whitespace().filter(|it| it.chars().all(char::is_lowercase));
        let has_fields = self.length > 0 || rest.starts_with('[');
        if found[1].is_empty() || (has_fields && words.count() < 2) {
            self.level = Level::named(&found[2]);
            self.thread.extend(found.get(3).map(|process| process.as_str()));
            self.length += found[0].len();
        }
    }
}

/// A level, an id or a place in the source changes from line to line of one thread.
fn names_a_thread(tag: &str) -> bool {
    let name = tag.trim_matches(['[', ']', ' ']);
    Level::named(name).is_none() && !UUID.is_match(name) && !name.contains(':') && name != "0"
}
