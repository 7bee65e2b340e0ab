//! Values that are secret because of the name that they are printed with.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::value::{self, Spacing};

/// Endings of names whose values are secret, with `[_ -]?` wherever words may be joined.
pub const SECRET_NAMES: &str = "pass(?:words?|wd|phrase|code)?|pwd|secret|token|credentials?|\
    signature|(?:api|access|secret|private|account|auth|client|master|signing|encryption|licen[cs]e)\
    [_ -]?key|authorization|cookie|session[_-]?id|cvv|cvc|ssn";
/// What may follow such an ending and leave it secret. `token_type` and `secret_name` are not.
pub const SECRET_SUFFIXES: &str = "key|base|hash|digest|salt|value|string|text|plain|raw|data|bytes|\
    b64|base64|hex|pem|encrypted|header|confirm|confirmation|old|new|prod|production|live|[0-9]";

/// `token: expired` and `password: string` give nothing away.
#[rustfmt::skip]
const HARMLESS: [&str; 16] = [
    "string", "number", "boolean", "object", "array", "null", "none", "nil", "undefined", "expired",
    "invalid", "missing", "required", "[jwt]", "[password]", "[private",
];
/// How a sentence goes on after `failed to refresh token:` or `--password`.
#[rustfmt::skip]
const PROSE: [&str; 30] = [
    "access", "bad", "can't", "cannot", "connection", "context", "could", "dial", "does", "error",
    "failed", "field", "flag", "has", "is", "malformed", "must", "no", "not", "operation", "option",
    "permission", "request", "signature", "the", "timed", "token", "unable", "unexpected", "was",
];

#[derive(Debug, Clone)]
pub struct NamedValues {
    /// A name, and everything between it and its value.
    lead: Regex,
    origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Origin {
    BuiltIn,
    /// The owner asked for these values to be masked, whatever they look like.
    Owner,
}

impl NamedValues {
    pub fn secrets() -> &'static Self {
        static SECRETS: LazyLock<NamedValues> = LazyLock::new(|| {
            let variable = "(?-i:(?:PASSWORD|SECRET_KEY|API_KEY)(?:_[A-Z0-9]+)+)";
            let names = format!("(?:{SECRET_NAMES})(?:[_.-]?(?:{SECRET_SUFFIXES}))*|{variable}");
            let lead = lead(&names).expect("built-in patterns are tested");
            NamedValues { lead, origin: Origin::BuiltIn }
        });
        &SECRETS
    }

    /// The values of the owner's key, wherever text spells it out.
    pub fn of_key(name: &str) -> Option<Self> {
        Some(Self { lead: lead(name).ok()?, origin: Origin::Owner })
    }

    pub fn mask(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        let mut examined = 0;
        let mut leads = self.lead.captures_iter(text).peekable();
        while let Some(lead) = leads.next() {
            // What some leads end with is the opening of the value.
            let opening = ["row", "argument", "field", "literal", "glued"]
                .iter()
                .find_map(|it| lead.name(it));
            let start = opening.map_or(lead.get_match().end(), |opening| opening.start());
            if start < examined {
                continue;
            }
            let next = leads.peek().map_or(text.len(), |next| next_field(text, start, next));
            let length = self.secret_len(&lead, &text[start..], next - start);
            examined = start + length;
            if length > 0 && !value::is_placeholder(&text[start..examined]) {
                masked.push_str(&text[copied..start]);
                masked.push_str(if self.origin == Origin::Owner { "[masked]" } else { "[secret]" });
                copied = examined;
            }
        }
        masked + &text[copied..]
    }

    /// How much of `rest` is the value. The next name is `room` bytes away.
    fn secret_len(&self, lead: &Captures<'_>, rest: &str, room: usize) -> usize {
        if lead.name("element").is_some() {
            return value::content_len(rest);
        }
        let is_flag = lead.name("flag").is_some();
        // A pass phrase can begin as a sentence does.
        let is_phrase = lead[0].to_ascii_lowercase().contains("pass") && rest.starts_with("the ");
        let may_be_prose = (is_flag || lead.name("colon").is_some()) && !is_phrase;
        if self.origin == Origin::BuiltIn && is_harmless(&rest[..room], may_be_prose) {
            return 0;
        }
        value::len(rest, room, if is_flag { Spacing::OneWord } else { Spacing::Words })
    }
}

/// Where the field of the `next` lead begins, whose name may be longer than what was matched.
fn next_field(text: &str, start: usize, next: &Captures<'_>) -> usize {
    let between = &text[start..next.get_match().start()];
    match between.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        // It is part of this value, as in `password=topsecret:1`.
        "" => next.get_match().end(),
        before => start + before.len(),
    }
}

fn is_harmless(value: &str, may_be_prose: bool) -> bool {
    let end = value.find([' ', '\n', ',', ';', '&', ')', '}', '"']).unwrap_or(value.len());
    let word = value[..end].trim_end_matches(['.', ':', '\'']).to_ascii_lowercase();
    let is_sentence = PROSE.contains(&word.as_str()) && value[end..].starts_with(' ');
    HARMLESS.contains(&word.as_str()) || (may_be_prose && is_sentence)
}

fn lead(names: &str) -> Result<Regex, regex::Error> {
    let name = format!("(?i:{})", names.replace(' ', r"\x20"));
    let quote = r#"(?:\\*["'])"#;
    let word = "[A-Za-z0-9_.:-]";
    Regex::new(&format!(
        r#"(?x)
        # <Password type="plain">
          (?<element> <{word}*{name} (?:\x20[^<>]*[^<>/])? > )
        # --password x
        | (?<flag> (?-u:\B) --?[A-Za-z0-9_-]*{name} [\x20+]+ )
        # Key (tenant, token)=(1, x)
        | {name} {quote}? (?:,\x20[A-Za-z0-9_]+)* \)= (?<row>\()
        # ('X-Api-Key', 'x') and ['--password', 'x']
        | (?: [(\[] \x20* b? {quote} {word}* | {quote} --?{word}* ) {name} {quote} , \x20* (?<argument> b?{quote} )
        # {{"name": "password", "value": "x"}}, and the same in XML or serialised PHP
        | {name} {quote}? (?: ,?\x20* {quote}? (?i:value) {quote}? \x20*[=:]\x20* | ;s:[0-9]+: ) (?<field> {quote} )
        # ALTER USER app PASSWORD 'x'
        | (?: IDENTIFIED\x20BY | (?i:password) ) \x20 (?<literal> ["'][^\x20,)] )
        # A colon after a bare name may also be a sentence's.
        | {name} (?<colon> \x20* : \x20+ )
        # password=x, "password": x, [password] => x and user["password"] = x
        | {name} (?: {quote}\]? \x20* : | (?:{quote}?\])? {quote}? \x20* (?:=>|:=|==?) ) (?:\n?\x20+)?
        # password:x, but not Token::Expired
        | {name} : (?<glued>[^:\n])
        "#
    ))
}
