//! What holds for any log.

use dlo_model::causes::{
    Role,
    log::{LogEvent, MAX_ERROR_BYTES, Outcome, read_stream},
};
use fastrand::Rng;

use crate::recording::{Recording, event};

#[test]
fn damaged_logs_are_read_within_the_limits() {
    let recordings = Recording::all();
    let texts: Vec<LogEvent> = recordings.iter().flat_map(Recording::events).collect();
    let wanted = recordings.iter().flat_map(Recording::wanted).collect();
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let start = random.usize(..texts.len() - 30);
        let damaged = texts[start..start + 30].iter().map(|original| {
            let mut letters: Vec<char> = original.text.chars().collect();
            let at = random.usize(..=letters.len());
            match random.u8(..6) {
                0 => letters.truncate(at),
                1 => drop(letters.drain(..at)),
                2 => letters.insert(at, ['é', '\r', '\n', '{', '\\', '订'][random.usize(..6)]),
                3 => letters.extend(texts[random.usize(..texts.len())].text.chars()),
                _ => {}
            }
            event(random.i64(0..300), &letters.into_iter().collect::<String>())
        });
        let reading = read_stream(&damaged.collect::<Vec<_>>(), &wanted);
        assert!(reading.attempts.iter().all(|it| wanted.contains(it.id.as_str())), "seed {seed}");
        assert!(reading.attempts.is_sorted_by_key(|attempt| attempt.at), "seed {seed}");
        for error in reading.errors {
            assert!((1..=MAX_ERROR_BYTES).contains(&error.error.text.len()), "seed {seed}");
        }
    }
}

/// The entries that `thread` logs for one message. Its error ends with the message's number.
fn entries(thread: usize, number: usize, id: &str, fails: bool) -> Vec<String> {
    let mut entries = vec![format!("INFO [t-{thread}] a.Worker - received {id}")];
    if fails {
        entries.push(format!(
            "ERROR [t-{thread}] a.Worker - failed\na.OuterException: outer\n\tat a.B.c(B.java:1)\n\
             Caused by: a.InnerException: number {number}\n\t... 1 more"
        ));
    }
    entries
}

#[test]
fn threads_in_any_order_keep_their_own_errors() {
    let ids: Vec<_> = (0..24).map(|n| format!("{n:08}-0000-4000-8000-000000000000")).collect();
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let failing: Vec<usize> = (0..ids.len()).filter(|_| random.bool()).collect();
        let mut threads = vec![Vec::new(); 4];
        for (number, id) in ids.iter().enumerate() {
            threads[number % 4].extend(entries(number % 4, number, id, failing.contains(&number)));
        }
        let mut events = Vec::new();
        let mut at = 0;
        while !threads.is_empty() {
            let thread = random.usize(..threads.len());
            at += random.i64(3..30);
            events.extend(threads[thread].remove(0).lines().map(|line| event(at, line)));
            threads.retain(|entries| !entries.is_empty());
        }
        let wanted = failing.iter().map(|&number| ids[number].as_str()).collect();
        let attempts = read_stream(&events, &wanted).attempts;
        assert_eq!(attempts.len(), failing.len(), "seed {seed}");
        for attempt in attempts {
            let number = ids.iter().position(|id| *id == attempt.id).unwrap();
            let Outcome::Failed(Role::Own, error) = attempt.outcome else { panic!("seed {seed}") };
            assert_eq!(error.text, format!("a.InnerException: number {number}"), "seed {seed}");
        }
    }
}
