//! Plays seeds of the simulation, or takes the measures.
//!
//! A program, because a test cannot share the release build: it needs unwinding, and so a second
//! optimised SDK.
#![expect(clippy::print_stdout, reason = "it reports")]

use std::{ops::Range, process::ExitCode, time::Instant};

use dlo_proof::{
    Sabotage,
    measures::{self, Measure},
    play_seed, play_seeds,
};

const USAGE: &str = "\
simulate FIRST..END           play these seeds
simulate SEED                 play one, and print its log
simulate sabotage FIRST..END  play them with each planted bug
simulate measure [NAME]       take the measures: journal, year, statuses, drain, waves, rate";
const LINES_PER_SEED: usize = 3;

type TakeMeasures = fn() -> Vec<Measure>;
const MEASURES: [(&str, TakeMeasures); 6] = [
    ("journal", measures::requests_after_a_long_journal),
    ("year", measures::counts_after_a_year),
    ("statuses", measures::memory_for_statuses),
    ("drain", measures::requests_to_drain),
    ("waves", measures::redrives_during_an_incident),
    ("rate", measures::redrive_from_the_archive),
];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    let is_good = match words[..] {
        ["sabotage", seeds] => range(seeds).map(catch_sabotages),
        ["measure"] => Some(measure(MEASURES.map(|(_, take)| take))),
        ["measure", name] => {
            MEASURES.iter().find(|(known, _)| *known == name).map(|(_, take)| measure([*take]))
        }
        [measures::READ_STATUSES, root] => {
            println!("{}", measures::read_statuses(root.as_ref()));
            Some(true)
        }
        [seeds] if seeds.contains("..") => range(seeds).map(play_all),
        [seed] => seed.parse().ok().map(replay),
        _ => None,
    };
    if is_good.is_none() {
        println!("{USAGE}");
    }
    if is_good == Some(true) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn range(text: &str) -> Option<Range<u64>> {
    let (first, end) = text.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?).filter(|seeds| !seeds.is_empty())
}

fn play_all(seeds: Range<u64>) -> bool {
    let began = Instant::now();
    let summary = play_seeds(seeds.clone(), None);
    print!("{}", summary.coverage);
    for (seed, broken) in &summary.broken {
        for line in broken.iter().take(LINES_PER_SEED) {
            println!("seed {seed}: {line}");
        }
    }
    if let Some((seed, _)) = summary.broken.first() {
        println!("replay one with `make simulate SEEDS={seed}`");
    }
    let (broken, seconds) = (summary.broken.len(), began.elapsed().as_secs());
    println!("{broken} of {} seeds broke a promise, in {seconds} s", seeds.count());
    broken == 0
}

fn replay(seed: u64) -> bool {
    let played = play_seed(seed, None);
    println!("{}{}{}", played.log, played.coverage, played.broken.join("\n"));
    played.broken.is_empty()
}

fn catch_sabotages(seeds: Range<u64>) -> bool {
    let mut are_all_caught = true;
    for (sabotage, promise) in Sabotage::IN_SEEDS {
        let summary = play_seeds(seeds.clone(), Some(sabotage));
        let (caught, played) = (summary.seeds_that_broke(promise), seeds.clone().count());
        println!("{sabotage:?} broke `{promise}` in {caught} of {played} seeds");
        are_all_caught &= caught > 0;
    }
    are_all_caught
}

fn measure(takes: impl IntoIterator<Item = TakeMeasures>) -> bool {
    let mut are_all_met = true;
    for measure in takes.into_iter().flat_map(|take| take()) {
        println!("{measure}");
        are_all_met &= measure.is_met();
    }
    are_all_met
}
