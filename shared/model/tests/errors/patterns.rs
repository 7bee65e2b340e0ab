//! Which errors are one cause.

use std::collections::BTreeSet;

use dlo_model::{
    causes::{Pattern, Values, learn},
    examples,
};
use serde_json::json;

use crate::incidents::group;

const NAMES: [&str; 16] = [
    "ana", "bo", "chidi", "dara", "admin", "farah", "gus", "hana", "iker", "jo.ann", "kenji",
    "test", "mira", "noor", "oleg", "pi",
];

fn incidents(errors: &[String]) -> usize {
    let count = |size| group(errors, size).into_iter().collect::<BTreeSet<_>>().len();
    assert_eq!(count(1), count(errors.len()), "the size of a batch matters for {errors:?}");
    count(1)
}

/// `template` with each of `words` for its `{}`.
fn each(template: &str, words: &[&str]) -> Vec<String> {
    words.iter().map(|word| template.replace("{}", word)).collect()
}

fn learned(errors: &[String]) -> Pattern {
    let patterns: Vec<_> = errors.iter().map(|error| Pattern::of(error)).collect();
    let mut groups = learn(&patterns.iter().collect::<Vec<_>>());
    assert_eq!(groups.len(), 1);
    assert_eq!(groups[0].members, (0..errors.len()).collect::<Vec<_>>());
    groups.remove(0).pattern
}

#[test]
fn addresses_and_paths_vary_from_the_first_letter() {
    for (template, words) in [
        ("cannot reach {}", ["db.example.com", "cache.eu.internal", "ip-10-0-0-1"]),
        ("device {} is off", ["aa:bb:cc:dd:ee:ff", "0a:1b:fe:ed:4e:5f", "AB-CD-EF-AB-CD-EF"]),
        ("no route to {}", ["10.0.0.1", "fe80::abcd", "[2001:db8::beef:cafe]:443"]),
        ("cannot open {}", ["/srv/a/b", r"C:\Users\ana\notes", "report.csv"]),
        ("订单{}的库存不足", ["1000", "A-17", "‹order.id›"]),
        ("no account for {}", ["‹customer.name›", "‹owner›", "17"]),
        ("{} must be a string", ["data/items/0/sku", "data/items/12/sku", "data.items.3.sku"]),
        (
            "Sandbox.Timedout: {}Task timed out after 3.00 seconds",
            [
                "RequestId: 0c9d5e1a-7b3f-4a26-9e58-1f2a3b4c5d6e Error: ",
                "RequestId: KXQZ Error: ",
                "",
            ],
        ),
    ] {
        let signature = |error: &String| Pattern::of(error).signature();
        let signatures: BTreeSet<_> = each(template, &words).iter().map(signature).collect();
        assert_eq!(signatures.len(), 1, "{signatures:?}");
    }
}

#[test]
fn types_codes_names_and_ordinary_words_are_never_generalised() {
    let fields = ["a", "b", "c", "d", "e", "f", "iban", "vat", "isbn", "gtin", "ean"];
    let verbs = ["refused", "reset", "closed", "aborted", "lost", "rejected", "denied"];
    let types = ["Key", "Type", "Value", "Range", "Syntax", "Os"];
    let codes = ["frozen", "stolen", "fraud", "velocity", "pickup", "lapsed"];
    let phrases = ["库存不足", "余额不足", "地址无效", "支付超时", "已被取消", "重复提交"];
    for (template, words) in [
        ("the handler raised KeyError: '{}'", &fields[..]),
        ("the order has no column {} today", &fields),
        ("ValidationError: {} must be a number", &fields),
        ("1 validation error for Order\n{}\n  Field required", &fields),
        ("the database connection was {}", &verbs),
        ("{}Error: cannot save the order", &types),
        ("psycopg2.errors.{}Violation: cannot save the order", &types),
        ("the bank declined with code {}", &codes),
        ("the bank answered HTTP {}", &["400", "401", "403", "404", "500", "503"]),
        ("cannot connect to it: {}", &["EPIPE", "ENOENT", "EACCES", "EPERM", "EBUSY", "EROFS"]),
        ("ValueError: cannot ship 订单1000的{}", &phrases),
        ("KeyError: '{}'", &["金额", "数量"]),
        ("Duplicate entry 'x' for key 'users.{}'", &fields),
        (r#"Error("missing field `{}`", line: 1, column: 20)"#, &fields),
        ("{} not found", &NAMES),
        ("POST https://{}.example/x failed", &["pay", "tax"]),
    ] {
        assert_eq!(incidents(&each(template, words)), words.len(), "{template}");
    }
}

#[test]
fn a_validator_s_complaints_about_two_fields_are_two_causes() {
    let values = Values::of(&examples::letter("{}"));
    let errors = each("ValidationError: {'{}': ['This field is required.']}", &["sku", "vat_id"]);
    let replaced: Vec<_> = errors.iter().map(|error| values.replace_in(error)).collect();
    assert_eq!(incidents(&replaced), 2);
    assert!(replaced[1].contains("vat_id"));
}

#[test]
fn errors_with_no_spaces_are_told_apart_by_their_start() {
    for ending in ["x", "库"] {
        let errors = each(&format!("{{}}{}", ending.repeat(2_000)), &["no_stock_", "no_funds_"]);
        assert_eq!(incidents(&errors), 2);
        assert!(Pattern::of(&errors[0]).to_string().contains("no_stock"));
    }
}

#[test]
fn a_word_varies_once_five_have_stood_in_its_place() {
    let errors = each("Invalid user {} from 10.0.0.7", &NAMES);
    assert_eq!(incidents(&errors), 1);
    let unusual = ["ana", "bo", "chidi", "dara", "farah"];
    assert_eq!(incidents(&each("Invalid user {} from 10.0.0.7", &unusual[..4])), 4);
    assert_eq!(incidents(&each("Invalid user {} from 10.0.0.7", &unusual)), 1);
    assert_eq!(incidents(&each("POST https://{}.example/hook failed twice", &NAMES)), 1);
}

#[test]
fn a_learned_pattern_covers_other_values_and_nothing_else() {
    let pattern = learned(&each("Invalid user {} from 10.0.0.7", &NAMES));
    assert_eq!(json!(pattern), "Invalid user ‹…› from *");
    for (user, shown) in [
        ("zoe", "‹…›"),
        ("Gus van der Berg", "‹…›"),
        ("guest7", "‹…›"),
        ("‹login›", "‹login›"),
        ("", ""),
    ] {
        let error = format!("Invalid user: {user}, from 10.0.0.9!");
        assert!(pattern.covers(&Pattern::of(&error)), "{error}");
        assert_eq!(pattern.apply_to(&error), format!("Invalid user: {shown}, from 10.0.0.9!"));
    }
    for error in [
        "Invalid user ana",
        "Invalid token ana from 10.0.0.9",
        "Invalid user KeyError from 10.0.0.9",
        "Invalid user session was sent from 10.0.0.9",
    ] {
        assert!(!pattern.covers(&Pattern::of(error)), "{error}");
        assert_eq!(pattern.apply_to(error), error);
    }
}

#[test]
fn a_second_word_is_learned_after_the_first_or_with_it() {
    let mut in_turn = each("cannot move {} to depot amber", &NAMES);
    in_turn.extend(each("cannot move zoe to depot {}", &NAMES));
    assert_eq!(incidents(&in_turn), 1);

    let pairs = NAMES.iter().zip(NAMES.iter().rev());
    let together: Vec<_> = pairs.map(|(a, b)| format!("cannot move {a} to depot {b}")).collect();
    assert_eq!(learned(&together).to_string(), "cannot move ‹…› to depot ‹…›");
}

#[test]
fn a_value_that_only_some_letters_hold_does_not_split_their_incident() {
    for (error, value) in
        [("the card was frozen by the bank", "frozen"), ("order failed", "failed")]
    {
        let bodies = [json!({"a": value}), json!({"b": value, "c": value}), json!({})];
        let replace = |body| Values::of(&examples::letter(&format!("{body}"))).replace_in(error);
        assert_eq!(incidents(&bodies.map(replace)), 1, "{error}");
    }
}

#[test]
fn seven_hundred_patterns_fall_into_their_groups() {
    let letters = |number: u8| [b'g' + number / 10, b'g' + number % 10].map(char::from);
    let mut errors = Vec::new();
    for [a, b] in (0..70).map(letters) {
        errors.extend(each(&format!("Job{a}{b}Error: no locker for {{}} today"), &NAMES[..10]));
    }
    let numbers = group(&errors, errors.len());
    assert!(numbers.chunks(10).all(|chunk| chunk.iter().all(|number| *number == chunk[0])));
    assert_eq!(numbers.iter().collect::<BTreeSet<_>>().len(), 70);
}
