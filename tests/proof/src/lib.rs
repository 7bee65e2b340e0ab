//! The whole pipeline under seeded faults, on a clock that runs as fast as the code does.
//!
//! The functions and `dlo`'s redrive are the real code. They reach the fake through their own
//! traits, since over sockets neither time nor order could be replayed.
#![expect(
    clippy::print_stderr,
    clippy::unwrap_used,
    clippy::missing_panics_doc,
    reason = "a broken stage should stop the test"
)]

mod link;
mod office;
mod outside;
mod promises;
mod story;
mod year;

use std::{ops::Range, sync::Mutex, thread};

pub use link::Sabotage;
pub use office::{Office, Role};
use outside::Log;
pub use year::ledger_bytes_after_a_year;

/// Plays `seeds` on every core. Each has a thread in its name, so that a panic names it too.
pub fn broken_promises(seeds: Range<u64>) -> Vec<String> {
    let (seeds, broken) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    let play = || {
        while let Some(seed) = next() {
            let named = thread::Builder::new().name(format!("seed {seed}"));
            let played = named.spawn(move || simulate(seed, None)).unwrap().join().unwrap();
            broken.lock().unwrap().extend(played.err());
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(play)))
    });
    broken.into_inner().unwrap()
}

fn virtual_clock() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

/// Plays one seed. Returns its log, or the promise that was broken.
pub fn simulate(seed: u64, sabotage: Option<Sabotage>) -> Result<String, String> {
    // One subscriber for all threads: with one for each, tracing drops lines that another ignores.
    let _ = tracing_subscriber::fmt().without_time().with_writer(|| Log).try_init();
    Log::take();
    let runtime = virtual_clock();
    let story = tokio::task::LocalSet::new().block_on(&runtime, story::play(seed, sabotage));
    let log = Log::take();
    let kept = runtime.block_on(promises::check(&story, &log));
    if kept.is_err() && sabotage.is_none() {
        eprintln!("{log}");
    }
    kept.map(|()| log).map_err(|broken| {
        format!("seed {seed}: {broken}; replay it with `make simulate SEEDS={seed}..{}`", seed + 1)
    })
}
