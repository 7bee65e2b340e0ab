//! Playing seeds, and checking each.

use std::{ops::Range, sync::Mutex, thread};

use crate::{
    log::Log,
    promises::{self, Coverage},
    stack::{Sabotage, on_virtual_clock},
    story,
};

#[derive(Debug, PartialEq, Eq)]
pub struct Played {
    pub log: String,
    /// Each promise that was broken. It starts with the promise's name and a colon.
    pub broken: Vec<String>,
    pub coverage: Coverage,
}

#[derive(Default)]
pub struct Summary {
    /// By seed, in order.
    pub broken: Vec<(u64, Vec<String>)>,
    pub coverage: Coverage,
}

pub fn play_seed(seed: u64, sabotage: Option<Sabotage>) -> Played {
    Log::begin();
    on_virtual_clock(async {
        let story = story::play(seed, sabotage).await;
        let log = Log::take();
        let (broken, coverage) = promises::check(&story, &log).await;
        Played { log, broken, coverage }
    })
}

/// Plays `seeds` on every core. Each has a thread in its name, so that a panic names it too.
pub fn play_seeds(seeds: Range<u64>, sabotage: Option<Sabotage>) -> Summary {
    let (seeds, summary) = (Mutex::new(seeds), Mutex::new(Summary::default()));
    let next = || seeds.lock().unwrap().next();
    let play = || {
        while let Some(seed) = next() {
            let named = thread::Builder::new().name(format!("seed {seed}")).stack_size(16 << 20);
            let played = named.spawn(move || play_seed(seed, sabotage)).unwrap().join().unwrap();
            let mut summary = summary.lock().unwrap();
            summary.coverage.merge(played.coverage);
            if !played.broken.is_empty() {
                summary.broken.push((seed, played.broken));
            }
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(play);
        }
    });
    let mut summary = summary.into_inner().unwrap();
    summary.broken.sort();
    summary
}

impl Summary {
    /// How many seeds broke the promise of this name.
    pub fn seeds_that_broke(&self, promise: &str) -> usize {
        let has_broken = |broken: &[String]| broken.iter().any(|line| line.starts_with(promise));
        self.broken.iter().filter(|(_, broken)| has_broken(broken)).count()
    }
}
