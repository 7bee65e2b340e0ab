//! The root cause in the text of a stack trace.

use super::cause::{Cause, EXCEPTION_NAME, Pattern, logged_error, pattern};
use crate::causes::LoggedError;

pub const TRACEBACK: &str = "Traceback (most recent call last):";
/// The most lines of one error's message that are kept.
const MAX_MESSAGE_LINES: usize = 20;

/// These say only that something inside them failed.
const WRAPPERS: &[&str] = &[
    "CompletionException",
    "ExecutionException",
    "ExecutionFailedException",
    "InvocationTargetException",
];

static FRAME: Pattern = Pattern::new(|| {
    pattern(
        r#"^(?:[ \t]+(?:at |File "|from [^ ]+:[0-9]|\.\.\. [0-9]+ |--- End of)|--- End of|#[0-9]+ |[^ ]+\.rb:[0-9]+:in |goroutine [0-9])"#,
    )
});
/// `Type: message`, where its place in the trace shows that the first word is a type.
static HEAD: Pattern = Pattern::new(|| {
    pattern(
        r"^(?:<ref \*[0-9]+> )?([A-Za-z_](?:[A-Za-z0-9_$.\\<>]|::)*)(?: \[[A-Za-z0-9_]+\]| \([0-9A-Fx]+\))?(?:: |:$|$)",
    )
});
/// `Type: message`, `Type('message')` or `Type (message)`, anywhere in a line.
static NAMED: Pattern = Pattern::new(|| {
    pattern(&format!(
        r"(?:^|[ \t(])({EXCEPTION_NAME})(?: \[[A-Za-z0-9_]+\]| \([0-9A-Fx]+\))?(: |:$|$| ?\()"
    ))
});
static CAUSED_BY: Pattern =
    Pattern::new(|| pattern(r"^(?:Caused by: |[ \t]+\[?(?:cause|error|err)\]?: )|^.*---> "));
/// Rails, Ruby itself and PHP's Monolog each put the type inside a sentence.
static FRAMED: [Pattern; 3] = [
    Pattern::new(|| pattern(r"[0-9]ms: (?<class>[A-Z][A-Za-z0-9:]*) \((?<message>.*)\):?$")),
    Pattern::new(|| {
        pattern(
            r"^[^ ]+\.rb:[0-9]+:in [`'][^']*': (?<message>.*) \((?<class>[A-Z][A-Za-z0-9:]*)\)$",
        )
    }),
    Pattern::new(|| {
        pattern(r"\[object\] \((?<class>[A-Za-z0-9_\\]+)\(code: [^)]*\): (?<message>.*) at /")
    }),
];

pub fn is_frame(line: &str) -> bool {
    FRAME.is_match(line)
}

/// Whether `line` begins with an exception's name.
pub fn is_head(line: &str) -> bool {
    let Some(found) = NAMED.captures(line) else { return false };
    found.get(1).is_some_and(|name| name.start() == 0) && &found[2] != " ("
}

/// Nothing, if `text` names no exception.
pub fn root_cause(text: &str) -> Option<Cause> {
    let lines: Vec<&str> = text.lines().collect();
    if text.contains("All records failed processing") && text.contains(TRACEBACK) {
        return Some(python_batch(&lines));
    }
    let error = python_roots(&lines).into_iter().next().or_else(|| last_cause(&lines));
    error.or_else(|| last_framed(&lines)).or_else(|| first_exception(&lines)).map(Cause::of_one)
}

/// Whether the trace was cut before it reached its cause.
pub fn is_only_a_wrapper(error: &LoggedError) -> bool {
    error.class.as_ref().is_some_and(|class| {
        let is_javas = class.starts_with("java.") || class.starts_with("io.awspring.");
        is_javas && WRAPPERS.iter().any(|wrapper| class.ends_with(wrapper))
    })
}

/// Powertools puts each record's traceback in the message of one wrapper.
fn python_batch(lines: &[&str]) -> Cause {
    let mut parts = python_roots(lines);
    parts.retain(|part| !part.text.contains("All records failed processing"));
    let wrapper = logged_error(Some("BatchProcessingError"), "All records failed processing");
    Cause::of_batch(wrapper, &parts)
}

/// The error that ends the first traceback of each chain.
fn python_roots(lines: &[&str]) -> Vec<LoggedError> {
    let mut roots = Vec::new();
    let mut is_wrapper = false;
    let mut is_in_frames = false;
    for (index, line) in lines.iter().enumerate() {
        if line.ends_with(TRACEBACK) {
            is_in_frames = true;
        } else if links_tracebacks(line) {
            is_wrapper = !roots.is_empty();
        } else if is_in_frames && !line.is_empty() && !line.starts_with(' ') {
            if !is_wrapper {
                roots.extend(error_at(line, &lines[index + 1..]));
            }
            is_in_frames = false;
            is_wrapper = false;
        }
    }
    roots
}

pub fn links_tracebacks(line: &str) -> bool {
    line.starts_with("During handling of the above") || line.starts_with("The above exception was")
}

fn last_cause(lines: &[&str]) -> Option<LoggedError> {
    lines.iter().enumerate().rev().find_map(|(index, line)| {
        let head = &line[CAUSED_BY.find(line)?.end()..];
        // In a printed object, `cause: undefined` is not an exception.
        let is_a_type = !line.starts_with(' ')
            || line.contains("---> ")
            || head.starts_with(char::is_uppercase);
        error_at(head, &lines[index + 1..]).filter(|_| is_a_type)
    })
}

fn last_framed(lines: &[&str]) -> Option<LoggedError> {
    let found =
        lines.iter().rev().find_map(|line| FRAMED.iter().find_map(|it| it.captures(line)))?;
    Some(logged_error(Some(&found["class"].replace(r"\\", r"\")), &found["message"]))
}

/// A trace's own head is better than a mention of it in the line above.
fn first_exception(lines: &[&str]) -> Option<LoggedError> {
    let first_frame = lines.iter().position(|line| is_frame(line));
    let above = &lines[..first_frame.unwrap_or(lines.len())];
    let below_first = above.iter().enumerate().skip(1).find(|(_, line)| is_head(line.trim_start()));
    if let Some((index, line)) = below_first {
        return error_at(line.trim_start(), &lines[index + 1..]);
    }
    let has_trace = first_frame.is_some() || lines.contains(&TRACEBACK);
    let (first, rest) = lines.split_first()?;
    let head_above_frames = || {
        let index =
            above.iter().rposition(|line| HEAD.is_match(line) && line.contains([':', '.']))?;
        error_at(lines[index], &lines[index + 1..]).filter(|_| has_trace)
    };
    let at_start = error_at(first, rest).filter(|_| is_head(first));
    at_start.or_else(|| named_in(first, rest)).or_else(head_above_frames)
}

/// An exception that is named after a lead-in, and before any payload.
fn named_in(line: &str, below: &[&str]) -> Option<LoggedError> {
    let payload = line.find('{').unwrap_or(line.len());
    let found = NAMED.captures_iter(line).find(|found| {
        let is_a_word = matches!(&found[1], "Error" | "Exception") && &found[2] != ": ";
        !is_a_word
    })?;
    let whole = found.get(0).filter(|whole| whole.start() < payload)?;
    let mut message = &line[whole.end()..];
    if found[2].ends_with('(') {
        message = message.trim_end_matches(':').strip_suffix(')').unwrap_or(message);
    }
    Some(logged_error(Some(&found[1]), &with_more_lines(message, below)))
}

fn error_at(head: &str, below: &[&str]) -> Option<LoggedError> {
    let found = HEAD.captures(head)?;
    Some(logged_error(Some(&found[1]), &with_more_lines(&head[found[0].len()..], below)))
}

/// A message can go on below its first line, as pydantic's does with each field and reason.
pub fn with_more_lines(first: &str, below: &[&str]) -> String {
    let more = below.iter().take(MAX_MESSAGE_LINES).take_while(|line| {
        let ends = line.trim().is_empty() || line.ends_with(TRACEBACK) || *line == &"[stacktrace]";
        !ends && !is_frame(line) && !CAUSED_BY.is_match(line) && !links_tracebacks(line)
    });
    let is_noise = |line: &str| {
        line.starts_with("For further information visit")
            || line.starts_with("(Background on this error")
            || line.chars().all(|letter| letter == '^')
    };
    let kept = more.map(|line| line.trim()).filter(|line| !is_noise(line));
    [first].into_iter().chain(kept).collect::<Vec<_>>().join(" ")
}

/// Whether `line` has the form `Name: message`, whatever the name.
pub fn has_head(line: &str) -> bool {
    HEAD.is_match(line)
}
