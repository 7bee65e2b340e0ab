use dlo_model::{
    Letter,
    diagnosis::from_log_line,
    examples::{self, NOW, letter, letter_with},
    ledger::plan::chat::Change,
    mask::{Disclosure, Masker},
};
use proptest::{prelude::*, sample::select};
use serde_json::{Value, json};

use crate::{read, renderer, seeded};

const MODES: [Disclosure; 3] = [Disclosure::None, Disclosure::Shape, Disclosure::Masked];

/// Each with the part that must never come out.
const SECRETS: [(&str, &str); 11] = [
    ("ana.quill@example.org", "quill"),
    ("4111 1111 1111 1111", "1111 1111"),
    ("378282246310005", "82246310"),
    ("DE89370400440532013000", "0532013"),
    ("+44 20 7946 0958", "7946"),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJxIn0.c2lnbmVk", "eyJzdWIi"),
    ("Bearer mF_9.B5f-4.1JqM", "1JqM"),
    ("AKIAIOSFODNN7EXAMPLE", "FODNN7"),
    ("postgres://app:opensesame@db.internal/x", "opensesame"),
    ("password=opensesame", "opensesame"),
    ("api_key: 'open sesame'", "sesame"),
];

/// Everything that a tracker and chat would be sent about `letter`.
fn everything(letter: &Letter, logged: Option<&str>, masker: &Masker) -> String {
    let mut ledger = examples::ledger(&[]);
    let id = examples::sweep(&mut ledger, &vec![letter.clone(); 3], NOW)[0];
    let research = &mut ledger.tickets.incidents.entry(id).or_default().research;
    research.log_group = Some("app".into());
    research.logged_error = logged.and_then(from_log_line);
    let view = renderer(masker).incident_view(&ledger, id).unwrap();
    read(&view.ticket()) + &read(&view.notice(&Change::New))
}

fn masker(disclosure: Disclosure) -> Masker {
    Masker { disclosure, ..Masker::default() }
}

fn any_json() -> impl Strategy<Value = Value> {
    let keys = vec![
        "Message",
        "TopicArn",
        "Records",
        "detail",
        "detail-type",
        "source",
        "type",
        "error",
        "body",
        "headers",
        "data",
        "specversion",
        "requestContext",
        "requestPayload",
        "condition",
        "Error",
        "Cause",
        "",
        "a.b",
        "é",
    ];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<f64>().prop_map(Value::from),
        ".{0,30}".prop_map(Value::from)
    ];
    leaf.prop_recursive(5, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((select(keys.clone()), inner.clone()), 0..6)
                .prop_map(Value::from_iter),
            inner.prop_map(|it| it.to_string().into()),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_letter_panics(json in any_json(), error in "(?s).{0,80}", cut in 0..400_usize) {
        let body: String = json.to_string().chars().take(cut).collect();
        for letter in [letter(&body), letter_with(&json.to_string(), &[("error", &error)])] {
            prop_assert!(everything(&letter, Some(&error), &masker(Disclosure::Masked)).contains("3 letters"));
        }
    }

    #[test]
    fn a_planted_secret_never_comes_out(
        (secret, core) in select(&SECRETS[..]),
        mode in select(&MODES[..]),
        place in 0..7_usize,
        filler in select(vec![0, 1, 9, 12, 14, 17, 42, 85, 140, 212, 283]),
    ) {
        let text = format!("failed {}for {secret} today", "lorem, ".repeat(filler));
        let body = |json: Value| letter(&json.to_string());
        let (letter, logged) = match place {
            0 => (letter_with("{}", &[("ErrorMessage", &text)]), None),
            1 => (body(json!({"type": secret})), None),
            2 => (body(json!({secret: null, "nested": {secret: ""}})), None),
            3 => (body(json!({"note": text})), None),
            4 => (letter(&text), None),
            5 => (body(json!({"job_class": "Job", "job_id": secret, "arguments": []})), None),
            _ => (letter("{}"), Some(text.as_str())),
        };
        let shown = everything(&letter, logged, &masker(mode));
        prop_assert!(!shown.contains(core), "{shown}");
    }
}

#[test]
fn each_mode_shows_what_it_promises() {
    let body = json!({
        "type": "Paid",
        "colour": "teal",
        "weight": 90417,
        "firstName": "Ana",
        "pin": 5521,
        "token": {"a": "xyzzy"},
    });
    let letter = letter_with(&body.to_string(), &[("error", "no stock")]);
    let shown = MODES.map(|mode| {
        let text = everything(&letter, Some("failed in the log"), &masker(mode));
        let words =
            ["Paid", "colour", "no stock", "in the log", "teal", "90417", "Ana", "5521", "xyzzy"];
        words.into_iter().filter(|word| text.contains(word)).collect::<Vec<_>>().join(",")
    });
    assert_eq!(
        shown,
        ["", "Paid,colour,no stock,in the log", "Paid,colour,no stock,in the log,teal,90417"]
    );
}

#[test]
fn the_owner_can_add_keys_and_patterns() {
    let masker = Masker {
        keys: vec!["Loyalty-Code".parse().unwrap()],
        patterns: vec![r"EMP-\d{3,6}".parse().unwrap()],
        ..masker(Disclosure::Masked)
    };
    let letter = letter_with(
        r#"{"loyaltyCode": "gold77", "by": "EMP-4410"}"#,
        &[("error", "bad loyalty_code=gold77 of EMP-4410")],
    );
    let shown = everything(&letter, None, &masker);
    assert!(shown.contains("bad loyalty_code=[masked] of [masked]"), "{shown}");
    assert!(!shown.contains("gold77") && !shown.contains("4410"), "{shown}");
}

#[test]
fn a_payload_in_the_consumers_log_is_not_quoted() {
    let shown = everything(
        &letter("{}"),
        Some(r#"ERROR could not handle {"colour": "teal"}"#),
        &Masker::default(),
    );
    assert!(shown.contains("could not handle {…}") && !shown.contains("teal"), "{shown}");
}
