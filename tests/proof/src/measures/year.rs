//! The size of `counts.json`, which each commit rewrites, through a year of new kinds.

use std::time::Duration;

use dlo_fake::Queue;
use dlo_model::{Mode, event::Event};
use dlo_store::no_incidents;
use fastrand::Rng;
use serde_json::{Map, Value};
use tokio::time::sleep;

use super::measure::Measure;
use crate::stack::{Setup, Stack, on_virtual_clock};

const DAYS: usize = 365;
const KINDS_PER_DAY: usize = 100;
const FIELDS: usize = 200;

pub fn counts_after_a_year() -> Vec<Measure> {
    let measure = |(mode, how)| {
        let what =
            format!("megabytes of counts.json at most, in a year of 100 new kinds a day, {how}");
        Measure::new(what, on_virtual_clock(largest_counts_bytes(mode)) as u64, 1_000_000, 1)
    };
    [(Mode::Keep, "purged daily"), (Mode::Drain, "drained and left open")].map(measure).into()
}

async fn largest_counts_bytes(mode: Mode) -> usize {
    let (stack, mut random) = (Stack::new(&Setup::default()), Rng::with_seed(1));
    stack.mode.set(mode);
    let mut largest = 0;
    for _ in 0..DAYS {
        for _ in 0..KINDS_PER_DAY {
            stack.add_letter(letter_of_new_kind(&mut random));
        }
        for _ in 0..2 {
            assert!(stack.sweep(Event::Schedule).await.unwrap().complete);
            stack.with_dlq(Queue::purge);
            sleep(Duration::from_hours(12)).await;
        }
        let sizes = stack.take_traces().into_iter().map(|trace| trace.largest_counts_bytes);
        largest = sizes.fold(largest, usize::max);
    }
    let ledger = stack.store().ledger(&stack.dlq, no_incidents).await.unwrap().unwrap();
    assert!(ledger.counts.incidents.len() >= KINDS_PER_DAY, "the kinds were not told apart");
    largest
}

fn letter_of_new_kind(random: &mut Rng) -> String {
    let mut word = || (0..8).map(|_| random.char('g'..='z')).collect::<String>();
    let mut fields: Map<_, _> = (0..FIELDS).map(|_| (word(), Value::from(word()))).collect();
    fields.insert("type".to_owned(), word().into());
    Value::from(fields).to_string()
}
