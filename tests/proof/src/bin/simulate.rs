//! Takes a range of seeds such as `17..18`, or `year`.
//!
//! A program, because a test cannot share the release build: it needs unwinding, and so a second
//! optimised SDK.
#![expect(clippy::print_stdout, reason = "it reports")]

use std::{ops::Range, process::ExitCode};

const LEDGER_MAX_BYTES: usize = 1_000_000;

fn main() -> ExitCode {
    let given = std::env::args().nth(1).unwrap_or_default();
    let is_good = if given == "year" {
        let bytes = dlo_proof::ledger_bytes_after_a_year();
        println!("the ledger after a year: {bytes} bytes, at most {LEDGER_MAX_BYTES}");
        bytes <= LEDGER_MAX_BYTES
    } else if let Some(seeds) = range(&given).filter(|it| !it.is_empty()) {
        let broken = dlo_proof::broken_promises(seeds.clone());
        broken.iter().for_each(|line| println!("{line}"));
        println!("{} of {} seeds broke a promise", broken.len(), seeds.count());
        broken.is_empty()
    } else {
        println!("expected a range of seeds such as `17..18`, or `year`");
        false
    };
    if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn range(text: &str) -> Option<Range<u64>> {
    let (first, end) = text.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?)
}
