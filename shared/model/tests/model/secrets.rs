//! The many ways in which programs print a secret.

use dlo_model::{
    diagnosis::headline,
    examples::{diagnose, letter_with},
    mask::Masker,
};
use proptest::{prelude::*, sample::select};

use crate::seeded;

#[rustfmt::skip]
const NAMES: [&str; 14] = [
    "password", "DB_PASSWORD", "passwordHash", "password_confirmation", "pwd", "SECRET_KEY_BASE",
    "client_secret", "X-Api-Key", "apiKey", "token", "refresh_token", "signing_key",
    "aws_secret_access_key", "Authorization",
];

/// `NAME` is a name, and `ONE` and `TWO` are the halves of a secret.
const SYNTAXES: [&str; 41] = [
    "NAME=ONE",
    "NAME = ONE TWO",
    "NAME: ONE TWO",
    "NAME:ONE",
    "NAME=ONEsecret:TWO",
    "NAME=ONE,TWO;Port=1",
    "NAME=(ONE)TWO",
    "NAME=ONE'TWO",
    "/login?NAME=ONE&page=2",
    r#"{"NAME":"ONE \" TWO"}"#,
    "{\"NAME\":\n  \"ONE\"}",
    r#"{"NAME": {"old": "ONE}", "new": "TWO"}}"#,
    "{'NAME': b'ONE TWO'}",
    "{'NAME': ['ONE', 'TWO']}",
    "{'NAME': ('ONE', 'TWO')}",
    "NAME='''ONE, TWO'''",
    "NAME=SecretStr('ONE')",
    r#"Login { NAME: Some("ONE, TWO") }"#,
    "Login(NAME=Optional[ONE])",
    "{User:ines NAME:ONE Port:1}",
    r#"{:NAME=>"ONE"}"#,
    "Array ( [NAME] => ONE TWO )",
    r#"["NAME"]=> string(9) "ONE, TWO""#,
    r#"s:8:"NAME";s:9:"ONE";"#,
    "user[NAME]=ONE",
    "env['NAME'] = 'ONE'",
    "('NAME', 'ONE, TWO')",
    "[(b'NAME', b'ONE')]",
    r#"{"name": "NAME", "value": "ONE"}"#,
    r#"<add key="NAME" value="ONE"/>"#,
    "Key (NAME)=(ONE TWO) already exists",
    "Key (shop, NAME, day)=(TWO, ONE, 3) already exists",
    "deploy --NAME ONE --force",
    "deploy --NAME='ONE TWO'",
    "Command '['deploy', '--NAME', 'ONE']' returned 1",
    "<NAME>ONE TWO</NAME>",
    "<a:NAME><![CDATA[ONE<TWO]]></a:NAME>",
    "token=TWO NAME: 'a, ONE'",
    "postgres://app:ONE/TWO@db.internal/shop",
    "amqp://app:1234/ONE@broker",
    "mysql -u root -pONE shop; curl -u app:TWO host",
];

fn percent(text: &str, kept: &str) -> String {
    let encode = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || kept.contains(c) => c.to_string(),
        _ => format!("%{:02X}", u32::from(c)),
    };
    text.chars().map(encode).collect()
}

fn in_json(text: &str) -> String {
    serde_json::Value::from(text.replace('\n', " ")).to_string()
}

const ENCODINGS: [fn(&str) -> String; 8] = [
    |text| text.to_owned(),
    |text| percent(text, "_.-"),
    |text| percent(text, "_.-/ ").replace(' ', "+"),
    |text| percent(&percent(text, "_.-"), "_.-"),
    in_json,
    |text| in_json(&in_json(text)),
    |text| text.replace('"', "\\u0022").replace('\'', "\\u0027").replace('<', "\\u003C"),
    |text| text.replace('&', "&amp;").replace('"', "&quot;").replace('\'', "&#39;"),
];

fn mask(text: &str) -> String {
    Masker::default().block(text, usize::MAX).as_str().to_owned()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_secret_is_masked_in_every_syntax_and_encoding(
        name in select(&NAMES[..]),
        one in "[qxz][a-zA-Z0-9]{5,9}",
        two in "[qxz][a-zA-Z0-9]{5,9}",
    ) {
        let mut leaks = Vec::new();
        for syntax in SYNTAXES {
            let printed = syntax.replace("NAME", name).replace("ONE", &one).replace("TWO", &two);
            for encode in ENCODINGS {
                let shown = mask(&format!("refused: {}", encode(&printed)));
                if shown.contains(&one) || shown.contains(&two) || !shown.starts_with("refused: ") {
                    leaks.push(shown);
                }
            }
        }
        prop_assert!(leaks.is_empty(), "{leaks:#?}");
    }
}

#[test]
fn the_words_around_a_secret_stay_however_often_it_is_masked() {
    for (text, expected) in [
        ("bad password=two words for user 7", "bad password=[secret] for user 7"),
        ("token=abc: connection reset", "token=[secret]: connection reset"),
        ("login(pwd=abc) timed out", "login(pwd=[secret]) timed out"),
        ("host=db password=abc port=1", "host=db password=[secret] port=1"),
        ("Key (token)=(abc) already exists", "Key (token)=[secret] already exists"),
        ("sync --password abc failed", "sync --password [secret] failed"),
        ("X-Signature=a&X-Security-Token=b", "X-Signature=[secret]&X-Security-Token=[secret]"),
        ("password: the quick fox", "password: [secret]"),
        ("cannot log in with password 'abc' today", "cannot log in with password [secret] today"),
        ("PASSWORD_OF_ADMIN=abc", "PASSWORD_OF_ADMIN=[secret]"),
        ("Cookie: a=b; c=d", "Cookie: [secret]"),
        ("Authorization: Basic YWI6Yw== refused", "Authorization: [secret] refused"),
        (
            "CREATE USER a IDENTIFIED BY 'b''c' failed",
            "CREATE USER a IDENTIFIED BY [secret] failed",
        ),
        ("next=%2Fa%3Ftoken%3Dabc%26n%3D1", "next=/a?token=[secret]&n=1"),
        ("password=‹user.name›123", "password=[secret]"),
    ] {
        assert_eq!(mask(text), expected);
        assert_eq!(mask(expected), expected);
    }
}

#[test]
fn an_error_about_a_secret_stays_readable() {
    for text in [
        "KeyError: 'password'",
        r#"password authentication failed for user "app""#,
        "token expired",
        "TokenExpiredError: jwt expired",
        "ExpiredToken: The security token included in the request is expired",
        "failed to refresh token: connection refused",
        "Auth::Token::Revoked",
        "token_type=refresh, secret_name=db, max_tokens=5, password=None",
        "--password is required",
        "missing keys: 'password', 'email'",
        "GET https://registry.example:4873/@shop/cart gave 404",
        "GET /search?q=red%20shoes is 100% slower",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_path_that_stands_for_a_value_is_left_alone() {
    for text in [
        "no account for ‹customer.name›",
        "‹…› is unknown",
        "‹lines[12].sku› is unknown",
        "cannot parse ‹job.LastError›",
        "‹auth.password›: too short",
        "password=‹auth.password›",
        "password=‹users[].password› rejected",
        "refused {'token': '‹…›'}",
        "Key (token)=(‹token›) already exists",
        "Authorization: Bearer ‹auth.token›",
        "cannot reach postgres://app:‹db.password›@db",
    ] {
        assert_eq!(mask(&headline(&mask(text))), text);
    }
}

#[test]
fn the_owners_keys_are_masked_in_the_same_ways() {
    let masker = Masker { keys: vec!["surname".parse().unwrap()], ..Masker::default() };
    for text in ["surname: The Vargas", "('Surname', 'Vargas')", "surname%3DVargas"] {
        let shown = masker.line(text, 100);
        assert!(shown.as_str().contains("[masked]") && !shown.as_str().contains("Var"), "{shown}");
    }
}

#[test]
fn cutting_an_error_that_has_no_spaces_leaves_no_half_of_a_secret() {
    for (secret, core) in [
        ("ines.varga@example.org", "ines"),
        ("4111111111111111", "41111111"),
        ("AKIAIOSFODNN7EXAMPLE", "AKIAIOSF"),
        ("redis://app:open;sesame@db", "open"),
    ] {
        for (filler, width) in [("k", 1), ("k;", 2), ("库", 3)] {
            for offset in (96..124).chain(1_976..2_000).step_by(4) {
                let error = filler.repeat(offset / width) + secret + &filler.repeat(2_000);
                let kept = diagnose(&letter_with("{}", &[("error", &error)])).error.unwrap();
                assert!(kept.starts_with(&filler.repeat(20)), "{kept}");
                assert!(!mask(&kept).contains(core), "{kept}");
            }
        }
    }
}

#[rustfmt::skip]
const FRAGMENTS: [&str; 32] = [
    "password", "Token", "--", "=", ":", " ", "\n", "'", "\"", "\\", "(", ")", "[", "]", "{", "}", "<",
    ">", ",", "‹", "›", "库", "é", "%27", "%C3", "://", "@", "Bearer ", "ERROR ", "a.Error: ", "7",
    "Caused by:",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_error_makes_masking_or_cutting_panic(
        fragments in prop::collection::vec(select(&FRAGMENTS[..]), 1..24),
    ) {
        let error = fragments.concat();
        headline(&mask(&error));
        let long = error.repeat(3_000 / error.len());
        let kept = diagnose(&letter_with("{}", &[("error", &long)])).error.unwrap_or_default();
        prop_assert!(kept.len() < 2_100);
    }
}
