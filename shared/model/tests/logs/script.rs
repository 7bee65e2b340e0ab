//! Short logs that are written in the tests.

use dlo_model::causes::log::{Outcome, Reading, read_stream};

use crate::recording::event;

pub const A: &str = "aaaaaaaa-0000-4000-8000-000000000001";
pub const B: &str = "bbbbbbbb-0000-4000-8000-000000000002";
const NAMES: [(&str, &str); 6] = [
    ("<A>", A),
    ("<B>", B),
    ("<other>", "cccccccc-0000-4000-8000-000000000003"),
    ("<request>", "dddddddd-0000-4000-8000-000000000004"),
    ("<next request>", "eeeeeeee-0000-4000-8000-000000000005"),
    ("<time>", "2026-01-01T00:00:00.000Z"),
];
pub const START: &str = "START RequestId: <request> Version: $LATEST";
pub const REPORT: &str = "REPORT RequestId: <request>\tDuration: 9.00 ms";
pub const THROWN: &str = "[ERROR] KeyError: 'x'\rTraceback (most recent call last):\r  File \"a\"";

/// The lines are 10 ms apart, and `<A>` and `<B>` are wanted.
pub fn read(lines: &[&str]) -> Reading {
    read_timed(&(0..).step_by(10).zip(lines.iter().copied()).collect::<Vec<_>>())
}

pub fn read_timed(lines: &[(i64, &str)]) -> Reading {
    let filled =
        |line: &str| NAMES.iter().fold(line.to_owned(), |line, (name, id)| line.replace(name, id));
    let events: Vec<_> = lines.iter().map(|(at, line)| event(*at, &filled(line))).collect();
    read_stream(&events, &[A, B].into())
}

/// For example `A Own KeyError: 'x'`.
pub fn told(reading: &Reading) -> Vec<String> {
    let attempts = reading.attempts.iter().map(|attempt| {
        let name = if attempt.id == A { "A" } else { "B" };
        match &attempt.outcome {
            Outcome::Failed(role, error) => format!("{name} {role:?} {}", error.text),
            Outcome::NoError => format!("{name} no error"),
            Outcome::Unfinished => format!("{name} unfinished"),
        }
    });
    attempts.collect()
}

#[track_caller]
pub fn check(lines: &[&str], expected: &[&str]) {
    assert_eq!(told(&read(lines)), expected, "{lines:#?}");
}
