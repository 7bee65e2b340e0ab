//! A sample of a flood, as a sweep takes it: 16 runs of 25.

use std::collections::BTreeSet;

use dlo_fake::{FLOOD_CAUSES, Flood};
use dlo_logs::Wanted;
use dlo_model::Letter;
use jiff::Timestamp;

use crate::scene::{CALLS, GROUP, Scene, finding};

const RUNS: usize = 16;
const RUN_LETTERS: usize = 25;

fn wanted(letter: &Letter, archived_at: Timestamp) -> Wanted {
    let first = letter.system_attribute("ApproximateFirstReceiveTimestamp").expect("a time");
    Wanted {
        message_id: letter.message_id.clone(),
        job_id: None,
        payload_ids: Vec::new(),
        sent_at: letter.sent_at().expect("a time"),
        first_received_at: Timestamp::from_millisecond(first.parse().expect("a number")).ok(),
        archived_at,
        is_fifo: false,
    }
}

#[tokio::test(start_paused = true)]
async fn the_sample_names_all_three_causes_within_one_budget() {
    check_sample(Flood { letters: 100_000, ..Flood::default() }).await;
}

#[tokio::test(start_paused = true)]
async fn the_sample_names_the_one_cause_of_an_outage_with_no_id_logged() {
    let flood = Flood { letters: 20_000, per_second: 20, ..Flood::default() };
    check_sample(Flood { causes: 1, logs_ids: false, ..flood }).await;
}

async fn check_sample(flood: Flood) {
    let cause_count = flood.causes;
    let run_spacing = flood.letters as usize / RUNS;
    let scene = Scene::new();
    let now = scene.cloud.now();
    let (numbers, letters): (Vec<_>, Vec<_>) = {
        let mut world = scene.cloud.world();
        world.create_queue("dead", [].into()).expect("a queue");
        let (queue, log_group) = ("dead".to_owned(), GROUP.to_owned());
        world.flood(&Flood { queue, log_group, ..flood }).expect("a flood");
        let all = world.queue("dead").expect("the queue").letters().enumerate();
        let sample = all.filter(|(number, _)| number % run_spacing < RUN_LETTERS);
        sample.map(|(number, letter)| (number, wanted(letter, now))).unzip()
    };
    let searched = scene.search(&letters).await;

    let (mut causes, mut runs, mut found) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (number, lookup) in numbers.into_iter().zip(&searched.lookups) {
        let Some(finding) = finding(lookup) else { continue };
        assert_eq!(finding.error.text, FLOOD_CAUSES[number % cause_count]);
        causes.insert(number % cause_count);
        runs.insert(number / run_spacing);
        found += 1;
    }
    let (calls, seconds) = (scene.calls(), scene.cloud.now().duration_since(now).as_secs());
    println!(
        "flood with {cause_count} causes: {found} of {} found, in {calls} calls and {seconds} s",
        letters.len()
    );
    assert_eq!((causes.len(), runs.len()), (cause_count, RUNS));
    assert!(found * 100 >= letters.len() * 95 && calls <= CALLS.into());
}
