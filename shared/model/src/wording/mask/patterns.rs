//! Secrets and personal data that a pattern can recognise.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    encodings::mask_through,
    named::NamedValues,
    numbers::{iban, mask_cards},
    value::is_placeholder,
};

#[derive(Debug, Clone)]
pub struct Rule {
    /// Its group `it` is replaced, or the whole match if it has none.
    pattern: Regex,
    label: &'static str,
    /// How much of the candidate, from its start, really is one.
    confirm: fn(&str) -> Option<usize>,
}

/// Secrets that are known by what stands before them.
static BY_CONTEXT: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    vec![
        rule(
            "[private key]",
            r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END[A-Z ]*-----|\z)",
            all,
        ),
        // In a web address, a number and a slash are a port and a path, which may have `@` in it.
        rule(
            "[password]",
            r"(?:[^ps]|[^t]p|[^p]s|[^t]ps)://[^\s/:@]*:(?<it>[0-9]+/[^\s\x22?]*)@",
            all,
        ),
        rule(
            "[password]",
            r"://[^\s/:\[]*:(?<it>[0-9]*(?:[^\s/0-9][^\s\x22]*)?|/[^\s\x22]*)@",
            unless_placeholder,
        ),
        rule("[token]", r"(?:hooks\.slack\.com/[a-z]+|/api/webhooks)/(?<it>[A-Za-z0-9/_-]+)", all),
        rule("[token]", r"[?&]sig=(?<it>[^\s&]+)", unless_placeholder),
        rule("[jwt]", r"eyJ[A-Za-z0-9_-]{5,}\.[A-Za-z0-9_-]{2,}(?:\.[A-Za-z0-9_-]*)?", all),
        rule("[secret]", r"(?i:cookie): *(?<it>[^\s=\x22']+=[^\s;]*(?:; ?[^\s=]+=[^\s;]*)+)", all),
        rule(
            "[password]",
            r"(?:mysql|mariadb)[a-z]*[ \x22'](?:[^\n]*?[ \x22'])??-p(?<it>[^\s\x22']+|'[^']*'|\x22[^\x22]*\x22)",
            unless_placeholder,
        ),
        rule(
            "[password]",
            r"[ \x22'](?:-u|--user)[ =\x22',]+[^\s:\x22']+:(?<it>[^\s\x22']+)",
            unless_placeholder,
        ),
    ]
});

/// Secrets and personal data that are known by their own form.
static BY_FORM: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    vec![
        rule("[token]", r"(?i:bearer|basic) +(?<it>[A-Za-z0-9._~+/-]{8,}=*)", unless_word),
        rule("[aws key]", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}", all),
        rule("[aws key]", r"[A-Za-z0-9/+]{40,}", aws_secret_key),
        rule(
            "[token]",
            r"(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|ATATT)[A-Za-z0-9_=-]{10,}",
            all,
        ),
        rule("[token]", r"(?-u:\b)(?:sk-|AIza|whsec_)[A-Za-z0-9_-]{20,}", all),
        rule("[email]", r"[\pL\pN._%+-]+(?:@|%40)[\pL\pN-]+(?:\.[\pL\pN-]+)*\.\pL{2,}", all),
    ]
});

static IBAN: LazyLock<Rule> = LazyLock::new(|| {
    rule("[iban]", r"[A-Za-z]{2}[0-9]{2}(?: ?[A-Za-z0-9]{4}){2,7}(?: ?[A-Za-z0-9]{1,4})?", iban)
});

static PHONES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    vec![
        rule("[phone]", r"(?:^|[^0-9])(?<it>\+[1-9](?:[ .()-]{0,2}[0-9]){7,14})", all),
        rule(
            "[phone]",
            r"(?:\([0-9]{3}\) ?|(?-u:\b)[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}(?-u:\b)",
            all,
        ),
        rule(
            "[phone]",
            r"(?:^|[ :=(\x22'])(?<it>0[1-9][0-9]{0,3}(?: [0-9]{2,8}){1,4})(?-u:\b)",
            national_phone,
        ),
    ]
});

fn rule(label: &'static str, pattern: &str, confirm: fn(&str) -> Option<usize>) -> Rule {
    let pattern = Regex::new(pattern).expect("built-in patterns are tested");
    Rule { pattern, label, confirm }
}

/// Context goes first in every encoding, since a bite out of a secret would hide the rest of it.
pub fn mask(text: &str) -> String {
    mask_through(&mask_through(text, mask_by_context), |text| mask_numbers(&mask_by_form(text)))
}

/// The same, but for what is known only by its digits. In text about a metric, sixteen digits are
/// a count of bytes or a part of a link, and one such number in ten would pass for a card.
pub fn mask_keeping_numbers(text: &str) -> String {
    mask_through(&mask_through(text, mask_by_context), mask_by_form)
}

fn mask_by_context(text: &str) -> String {
    let text = BY_CONTEXT.iter().fold(text.to_owned(), |text, rule| rule.apply(&text));
    NamedValues::secrets().mask(&text)
}

fn mask_by_form(text: &str) -> String {
    BY_FORM.iter().fold(text.to_owned(), |text, rule| rule.apply(&text))
}

fn mask_numbers(text: &str) -> String {
    // Phones go last, since their patterns would take a bite out of the others.
    PHONES.iter().fold(mask_cards(&IBAN.apply(text)), |text, rule| rule.apply(&text))
}

impl Rule {
    /// The owner's own pattern. With a group named `it`, only that group is masked.
    pub fn of_pattern(pattern: &str) -> Option<Self> {
        let pattern = Regex::new(pattern).ok().filter(|it| !it.is_match(""))?;
        Some(Self {
            pattern,
            label: "[masked]",
            confirm: |text| Some(text.len()).filter(|it| *it > 0),
        })
    }

    pub fn apply(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        let mut from = 0;
        while from < text.len()
            && let Some(found) = self.pattern.captures_at(text, from)
            && let Some(candidate) = found.name("it").or(found.get(0))
        {
            // A candidate can run on into the next secret, so the search resumes inside it.
            let confirmed = (self.confirm)(candidate.as_str());
            let first_word = candidate.as_str().find(' ').unwrap_or(candidate.len());
            from =
                text.ceil_char_boundary(candidate.start() + confirmed.unwrap_or(first_word).max(1));
            if confirmed.is_some() {
                masked.push_str(&text[copied..candidate.start()]);
                masked.push_str(self.label);
                copied = from;
            }
        }
        masked + &text[copied..]
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it is one of the `confirm` functions")]
fn all(candidate: &str) -> Option<usize> {
    Some(candidate.len())
}

fn unless_placeholder(value: &str) -> Option<usize> {
    (!value.is_empty() && !is_placeholder(value)).then_some(value.len())
}

/// Keeps `Basic authentication`.
fn unless_word(value: &str) -> Option<usize> {
    let rest = value.trim_end_matches('.').get(1..)?;
    (value.len() > 16 || !rest.bytes().all(|byte| byte.is_ascii_lowercase())).then_some(value.len())
}

/// Exactly 40 characters of mixed case, which a commit hash is not, nor a path of plain words.
fn aws_secret_key(run: &str) -> Option<usize> {
    let count = |test: fn(&u8) -> bool| run.bytes().filter(test).count();
    let is_mixed = count(u8::is_ascii_uppercase) >= 8 && count(u8::is_ascii_lowercase) >= 6;
    (run.len() == 40 && is_mixed).then_some(run.len())
}

fn national_phone(number: &str) -> Option<usize> {
    (10..=12).contains(&number.bytes().filter(u8::is_ascii_digit).count()).then_some(number.len())
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn secrets_and_personal_data_are_masked() {
        for (text, masked) in [
            ("no user ana.b+x@mail.example.org.", "no user [email]."),
            ("GET /u?mail=zoë%40example.de", "GET /u?mail=[email]"),
            ("card 4111 1111 1111 1111 declined", "card [card] declined"),
            ("order 12 4111-1111-1111-1111 12 times", "order 12 [card] 12 times"),
            ("pan_378282246310005", "pan_[card]"),
            ("order.1042.4111111111111111 failed", "order.1042.[card] failed"),
            ("to DE89 3704 0044 0532 0130 00 from", "to [iban] from"),
            ("BE68 5390 0754 7034 then gb82west12345698765432", "[iban] then [iban]"),
            ("call +44 20 7946 0958 or (415) 555-0132", "call [phone] or [phone]"),
            ("tel:+14155550132, 415.555.0132, 020 7946 0958", "tel:[phone], [phone], [phone]"),
            ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln is stale", "[jwt] is stale"),
            ("sent Bearer mF_9.B5f-4.1JqM", "sent Bearer [token]"),
            ("Authorization: Basic dXNlcjpwYXNz", "Authorization: [secret]"),
            (
                "AKIAIOSFODNN7EXAMPLE wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                "[aws key] [aws key]",
            ),
            (
                "postgres://app:p@ss@db.internal/orders",
                "postgres://app:[password]@db.internal/orders",
            ),
            ("Server=db;Password=hunter2;Port=1", "Server=db;Password=[secret];Port=1"),
            (r#"{"apiKey": "a b\"c", "n": 1}"#, r#"{"apiKey": [secret], "n": 1}"#),
            (r#"{\"db_password\":\"a b\"}"#, r#"{\"db_password\":[secret]}"#),
            ("{'client_secret' => 'a b'}", "{'client_secret' => [secret]}"),
            (
                "https://hooks.slack.com/services/T0/B0/abc",
                "https://hooks.slack.com/services/[token]",
            ),
            (
                "<ns:Password type='x'>a b</ns:Password>",
                "<ns:Password type='x'>[secret]</ns:Password>",
            ),
            ("-----BEGIN RSA PRIVATE KEY-----\nMIIE", "[private key]"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn what_an_engineer_needs_is_left_alone() {
        for text in [
            "KeyError: 'currency'",
            "2026-03-01T09:30:00.123+0000 Task timed out after 30.03 seconds",
            "2026-03-01 09:30:00 at 1772357400000, 1772357400000123 us",
            "request 41111111-1111-1111-8111-111111111111 to 10.0.12.254:5432 gave HTTP 503",
            "arn:aws:sqs:eu-west-1:111122223333:orders",
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 in lodash@4.17.21",
            "order 4111111111111112 is unknown",
            "the average was 270.5833333333333 ms, and the ratio 0.4111111111111111",
            "Basic authentication failed, token: expired",
            "at com.acme.PasswordService.check(PasswordService.java:42)",
            "https://api.example.com:8443/v1/orders?page=2",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
