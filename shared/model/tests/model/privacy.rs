use dlo_model::{
    Letter,
    causes::{Finding, Role, Tie},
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

const QUOTINGS: [&str; 6] = [
    "LookupError: no account for VALUE",
    "ValueError: invalid literal for int() with base 10: 'VALUE'",
    "ValidationError: Input should be a valid integer [type=int_parsing, input_value='VALUE']",
    r#"Error: cannot handle {"note": "a } b", "name": "VALUE"}"#,
    "IllegalStateException: refused payload=Order(name=VALUE, total=3)",
    "UniqueViolation: duplicate key\nDETAIL: Key (name)=(VALUE) already exists.",
];

/// Everything that a tracker and chat would be sent about `letter`.
fn everything(letter: &Letter, logged: Option<&str>, masker: &Masker) -> String {
    let mut ledger = examples::ledger(&[]);
    let ids = match logged {
        Some(error) => {
            let found = vec![(letter.clone(), examples::finding(error)); 3];
            examples::sweep_with_log(&mut ledger, &found, NOW)
        }
        None => examples::sweep(&mut ledger, &vec![letter.clone(); 3], NOW),
    };
    let id = ids[0];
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
    fn a_payload_value_never_comes_out_by_default(
        value in "[A-Z][g-z]{5,9}( [A-Z][g-z]{5,9})?|[g-z]{3}_[0-9]{5}",
        template in select(&QUOTINGS[..]),
        way in 0..6_usize,
    ) {
        let error = template.replace("VALUE", &value);
        let body = json!({"type": "Paid", "customer": {"name": value}}).to_string();
        let (own, other) = (letter(&body), letter(r#"{"type": "Paid"}"#));
        let found = |letter: &Letter, role, tie| {
            vec![(letter.clone(), Finding { role, tie, ..examples::finding(&error) }); 3]
        };
        let mut ledger = examples::ledger(&[]);
        let ids = match way {
            0 => examples::sweep(&mut ledger, &vec![letter_with(&body, &[("error", &error)]); 3], NOW),
            1 => examples::sweep_with_log(&mut ledger, &found(&own, Role::Own, Tie::Id), NOW),
            2 => examples::sweep_with_log(&mut ledger, &found(&own, Role::Own, Tie::PayloadId), NOW),
            // In these three the error quotes a message that we do not hold.
            3 => examples::sweep_with_log(&mut ledger, &found(&other, Role::Own, Tie::Time), NOW),
            4 => examples::sweep_with_log(&mut ledger, &found(&other, Role::InBatch, Tie::Id), NOW),
            _ => examples::sweep_with_log(&mut ledger, &found(&other, Role::Bystander, Tie::Id), NOW),
        };
        let masker = Masker::default();
        let view = renderer(&masker).incident_view(&ledger, ids[0]).unwrap();
        let shown = read(&view.ticket()) + &read(&view.notice(&Change::New));
        prop_assert!(value.split(' ').all(|word| !shown.contains(word)), "{shown}");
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
        let text = everything(&letter, None, &masker(mode))
            + &everything(&letter, Some("failed in the log"), &masker(mode));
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
        &[("error", "bad loyalty_code=gold78 of EMP-4411")],
    );
    let shown = everything(&letter, None, &masker);
    assert!(shown.contains("bad loyalty_code=[masked] of [masked]"), "{shown}");
    assert!(!shown.contains("gold7") && !shown.contains("441"), "{shown}");
}

#[test]
fn a_payload_in_the_consumers_log_is_not_quoted() {
    let shown = everything(
        &letter("{}"),
        Some(r#"could not handle {"colour": "teal"}"#),
        &Masker::default(),
    );
    assert!(shown.contains("could not handle {…}") && !shown.contains("teal"), "{shown}");
}
