//! A stretch of a consumer's log, with one event on each line.
#![no_main]

use dlo_model::{
    causes::log::{LogEvent, MAX_ERROR_BYTES, read_stream},
    examples::NOW,
};

const WANTED: [&str; 2] = ["aaaaaaaa-0000-4000-8000-000000000001", "job-2"];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let events: Vec<_> =
        text.split('\n').map(|line| LogEvent { at: NOW, text: line.to_owned() }).collect();
    let reading = read_stream(&events, &WANTED.into());
    assert!(reading.attempts.iter().all(|attempt| WANTED.contains(&attempt.id.as_str())));
    for error in reading.errors {
        assert!((1..=MAX_ERROR_BYTES).contains(&error.error.text.len()));
    }
});
