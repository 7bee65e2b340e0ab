//! What a logger puts before a message: times, levels, threads, ids and its own name.

use std::sync::LazyLock;

use regex::Regex;

const TIME: &str = r"(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T\x20])?
    [0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?";
const LEVEL: &str = "(?:ERROR|WARNING|WARN|FATAL|CRITICAL|SEVERE|INFO)";
/// A UUID, or the start of one.
const ID: &str = "[0-9a-f]{8}(?:-[0-9a-f]{4,12}){1,4}";

/// `line` from where its message begins. A line that is all prefix stays as it is.
pub fn strip(line: &str) -> &str {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(
            r#"(?x) \A
            # A prefix begins with one of these, so that `[Errno 111]` is not taken for one.
            (?: [EWF],\x20 )?
            (?:
                (?: {TIME} | {ID} | [a-z]+\.{LEVEL} | {LEVEL}(?::[A-Za-z0-9_.]+:)?
                  | \[ [^\[\]]* (?:{TIME}|{LEVEL}|{ID}) [^\[\]]* \] | \[(?:error|warn|fatal)\]
                  | [^\x20]*[0-9][^\x20]*\x20{LEVEL} | [0-9a-f]{{16,}}
                  | (?:time|ts|level|lvl|caller)=(?:"[^"]*"|[^\x20]+)
                ) (?: [\x20:|-]+ | \z | (?-u:\b) )
                # The process, threads and a logger's name may follow.
                (?: [0-9]+\x20---\x20 )?
                (?: \[ (?: [A-Za-z][a-z] [^\[\]\x20]* [-\#] [^\[\]\x20]* | \x20[^\[\]]* | main ) \] [\x20:]*
                  | (?: \[[^\[\]]*\]\x20 )* (?:[a-z_]|[A-Za-z]+\.) [A-Za-z0-9_.$]* \x20[:-]\x20
                )*
            )+
            (?: msg= )?"#
        );
        Regex::new(&pattern).expect("the pattern is tested")
    });
    let message = PREFIX.find(line).map_or(line, |prefix| &line[prefix.end()..]);
    let is_whole_word = line[..line.len() - message.len()].ends_with([' ', ':', '=', ']', '|']);
    if is_whole_word && !message.is_empty() { message } else { line }
}

/// Drops `messageId=<id>`, and the `RequestId: <id> Error:` of Lambda's time-outs and crashes.
pub fn without_ids(line: &str) -> String {
    static NAMED_ID: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = format!(
            r"(?i-u)\b(?:request|message|msg|correlation|trace)_?id[=:] ?{ID}[,:]?(?: Error:)? ?"
        );
        Regex::new(&pattern).expect("the pattern is tested")
    });
    NAMED_ID.replace_all(line, "").trim_end().to_owned()
}
