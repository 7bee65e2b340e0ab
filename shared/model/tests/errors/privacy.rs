//! Seeded properties: no planted value survives, and no text causes a panic.

use dlo_model::{
    causes::{Pattern, Values, learn},
    examples,
};
use fastrand::Rng;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

const SEEDS: u64 = 1_500;
/// Every planted word has this in it, and no sentence below does.
const MARK: &str = "qz";

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn planted(rng: &mut Rng, joints: &[&str]) -> String {
    let mut value = String::new();
    let words = [1, 1, 2, 3, 50][rng.usize(..5)];
    for index in 0..words {
        if index > 0 {
            value.push_str(pick(rng, joints));
        }
        value.push_str(pick(rng, &["a", "B", "n", "é", "Ж", "李", "7", "Mc"]));
        value.push_str(MARK);
        value.push_str(pick(rng, &["a", "ton", "ß", "明", "42", "ö🐢x"]));
    }
    value
}

fn escaped(value: &str, escape: impl Fn(char) -> String) -> String {
    value
        .chars()
        .map(|c| if c.is_ascii() { c.escape_default().to_string() } else { escape(c) })
        .collect()
}

fn printed(rng: &mut Rng, value: &str) -> String {
    let as_bytes = |c: char| c.to_string().as_bytes().escape_ascii().to_string();
    let as_utf16 = |c: char| {
        let mut buffer = [0; 2];
        let units = c.encode_utf16(&mut buffer).iter().map(|unit| format!("\\u{unit:04x}"));
        units.collect::<Vec<_>>().concat()
    };
    let for_url = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
    match rng.usize(..11) {
        0 => value.to_owned(),
        1 => value.to_uppercase(),
        2 => value.to_lowercase(),
        3 => json!(value).to_string(),
        4 => json!(json!(value).to_string()).to_string(),
        5 => format!("'{}'", escaped(value, String::from)),
        6 => format!("b'{}'", escaped(value, as_bytes)),
        7 => format!("\"{}\"", escaped(value, as_utf16)),
        8 => format!("https://shop.example/find?q={}&n=1", for_url.replace("%20", "+")),
        9 => format!("/find/{for_url}.json"),
        _ => value.replace('&', "&amp;").replace('\'', "&#39;").replace('"', "&quot;"),
    }
}

fn sentence(rng: &mut Rng, text: &str) -> String {
    let templates = [
        "no account for {}",
        "ValueError: {} is not a depot",
        "KeyError: {}",
        "cannot ship ({}), will retry",
        "lookup failed: who={} attempt=2",
        "用户{}的余额不足",
        "Oops\n  caused by: {} must be known\n    at a.B.c(B.java:1)",
        "column {} does not exist",
    ];
    pick(rng, &templates).replace("{}", text)
}

#[test]
fn no_value_of_the_letter_survives() {
    let joints = [" ", " ", "-", "_", ".", "@", "'", "\"", "\n", "/", " & ", ", ", "} ", ") "];
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let value = planted(rng, &joints);
        let body = match rng.usize(..4) {
            0 => json!({"customer": {"name": value}}).to_string(),
            1 => json!([{"tags": ["x", value]}]).to_string(),
            2 => json!({"inner": json!({"name": value}).to_string()}).to_string(),
            _ => format!("ship to: {value}"),
        };
        let text = printed(rng, &value);
        let error = sentence(rng, &text);
        let replaced = Values::of(&examples::letter(&body)).replace_in(&error);
        assert!(!replaced.to_lowercase().contains(MARK), "seed {seed}: {error} gave {replaced}");
    }
}

#[test]
fn no_value_in_a_dump_of_another_letter_survives() {
    let values = Values::of(&examples::letter("{}"));
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let value = planted(rng, &[" ", "}", "{", "]", ")", "'", "\"", "\\", "\n", ", ", ": "]);
        let json = json!({"a": value, "b": [{"c": value}], "message": value});
        let repr = format!("'{}'", escaped(&value, String::from));
        let bare = planted(rng, &[" ", "'", ", "]);
        let mut dump = match rng.usize(..9) {
            0 => json.to_string(),
            1 => format!("{json:#}"),
            2 => json!(json.to_string()).to_string(),
            3 => format!("{{'a': {repr}, 'b': [{repr}]}}"),
            4 => format!("payload=Order(name={repr}, to=Place(city={repr}))"),
            5 => format!("[type=int_parsing, input_value={repr}, input_type=str]"),
            6 => format!("Order[name={bare}, city={bare}]"),
            7 => format!("<order><name>{bare}</name><city>{bare}</city></order>"),
            _ => format!("[{repr}, {repr}]"),
        };
        if rng.bool() {
            dump.truncate(dump.floor_char_boundary(rng.usize(..dump.len())));
        }
        let error = format!("cannot handle {dump}");
        let replaced = values.replace_in(&error);
        assert!(!replaced.contains(MARK), "seed {seed}: {error} gave {replaced}");
    }
}

#[test]
fn any_text_gives_a_pattern_that_covers_itself_and_can_be_stored() {
    #[rustfmt::skip]
    let pieces = [
        " ", " ", "\n", "\r", "\t", "'", "\"", "`", "“", "\\", "\\u", "\\x", "%", "e9", "d83d", "{", "}",
        "[", "]", "(", ")", "<", ">", "</", "‹", "›", "‹…›", "‹a›", "…", "*", ":", "=", ".", ",", "/",
        "://", "@", "李", "é", "İ", "🐢", "0", "404", "ana", "Bo", "s", "code", "message", "KeyError",
        "payload=", "input_value=", ", input_type=", "<?xml", "column", "at ", "#", "host",
    ];
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut text = || (0..rng.usize(..40)).map(|_| pick(rng, &pieces)).collect::<String>();
        let (body, error) = (text(), text());
        let replaced = Values::of(&examples::letter(&body)).replace_in(&format!("{error} {body}"));
        let patterns = [&replaced, &error].map(|error| Pattern::of(error));
        for pattern in &patterns {
            assert!(pattern.covers(pattern), "seed {seed}: {pattern}");
            let stored: Pattern = serde_json::from_value(json!(pattern)).unwrap();
            assert_eq!(&stored, pattern, "seed {seed}");
        }
        assert_eq!(patterns[1].apply_to(&error), error, "seed {seed}");
        let damaged: Pattern = serde_json::from_value(json!(body)).unwrap();
        damaged.apply_to(&error);
        learn(&[&patterns[0], &patterns[1], &damaged]);
    }
}
