//! The reader against every recording.

use std::{collections::BTreeSet, fmt::Write};

use dlo_model::causes::{
    LoggedError, Role,
    log::{ERROR_TERMS, LogEvent, Outcome, Reading, read_stream},
};

use crate::recording::{Letter, Recording};

fn name_of(role: Role) -> &'static str {
    match role {
        Role::Own => "own",
        Role::Bystander => "bystander",
        Role::InBatch => "in_batch",
    }
}

/// The role and error of each attempt at `letter`, found as its `tie` says.
fn found(letter: &Letter, events: &[LogEvent], reading: &Reading) -> Vec<(&'static str, String)> {
    match letter.expect.tie.as_str() {
        "time" => {
            let began_then = reading.failed_invocations.iter().filter(|invocation| {
                let started_at = invocation.started_at.expect("the whole stream").as_millisecond();
                (started_at - letter.first_received_at).rem_euclid(30_000) < 100
            });
            began_then.map(|invocation| ("own", invocation.error.text.clone())).collect()
        }
        "payload_id" => {
            let errors = read_stream(events, &[letter.order_id().as_str()].into()).errors;
            let holding_it = errors.into_iter().filter(|error| !error.ids.is_empty());
            holding_it.map(|error| ("own", error.error.text)).collect()
        }
        _ => {
            let attempts = reading.attempts.iter().filter(|it| it.id == letter.logged_id());
            let failures = attempts.filter_map(|attempt| match &attempt.outcome {
                Outcome::Failed(role, error) => Some((name_of(*role), error.text.clone())),
                Outcome::NoError | Outcome::Unfinished => None,
            });
            failures.collect()
        }
    }
}

#[test]
fn each_letter_gets_its_cause_on_both_attempts() {
    let mut misses = Vec::new();
    for recording in Recording::all() {
        let events = recording.events();
        let reading = read_stream(&events, &recording.wanted());
        for letter in &recording.letters {
            let expect = &letter.expect;
            let found = found(letter, &events, &reading);
            let attempts = if expect.role == "none" { 0 } else { 2 };
            let is_right = |(role, text): &(&str, String)| {
                *role == expect.role && text.contains(&expect.cause)
            };
            if found.len() != attempts || !found.iter().all(is_right) {
                misses.push(format!(
                    "{}: {} {}: {found:?}",
                    recording.name, expect.role, expect.cause
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

/// A trace that is cut short can yield the wrapper of the letter's cause, but never another's.
#[test]
fn no_cut_of_a_stream_gives_a_letter_anothers_cause() {
    let mut wrong = BTreeSet::new();
    for recording in Recording::all() {
        let (events, wanted) = (recording.events(), recording.wanted());
        let cuts = (0..events.len()).flat_map(|at| [&events[..at], &events[at..]]);
        for attempt in cuts.flat_map(|stretch| read_stream(stretch, &wanted).attempts) {
            let Outcome::Failed(role, error) = attempt.outcome else { continue };
            let letter = recording.letters.iter().find(|it| it.logged_id() == attempt.id).unwrap();
            let mut causes = recording.letters.iter().map(|other| &other.expect.cause);
            let is_anothers = causes.any(|cause| {
                !cause.is_empty() && *cause != letter.expect.cause && error.text.contains(cause)
            });
            if is_anothers || (role != Role::InBatch && name_of(role) != letter.expect.role) {
                wrong.insert(format!("{}: {role:?} {}", recording.name, error.text));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn errors_are_a_type_and_a_message() {
    let mut listing = String::new();
    for recording in Recording::all() {
        let reading = read_stream(&recording.events(), &recording.wanted());
        let errors: BTreeSet<LoggedError> = reading.errors.into_iter().map(|it| it.error).collect();
        let failed = reading.failed_invocations.len();
        writeln!(listing, "{} ({failed} failed invocations)", recording.name).unwrap();
        for error in errors {
            writeln!(listing, "  [{}] {}", error.class.unwrap_or_default(), error.text).unwrap();
        }
    }
    insta::assert_snapshot!(listing);
}

#[test]
fn the_filter_terms_match_every_failure() {
    for recording in Recording::all() {
        let events = recording.events();
        let reading = read_stream(&events, &recording.wanted());
        let matches = |at| {
            let mut then = events.iter().filter(|event| event.at == at);
            then.any(|event| ERROR_TERMS.iter().any(|term| event.text.contains(term)))
        };
        for invocation in &reading.failed_invocations {
            assert!(matches(invocation.failed_at), "{}", recording.name);
        }
        for error in &reading.errors {
            assert!(matches(error.at), "{}", recording.name);
        }
    }
}

#[test]
fn the_filter_terms_fit_in_a_filter() {
    let all = ERROR_TERMS.concat();
    assert!(all.len() < 600);
    assert!(all.chars().all(|letter| letter.is_ascii_alphanumeric() || " .:".contains(letter)));
}
