use dlo_model::{event::Event, ledger::Reason};
use dlo_proof::{Sabotage, Setup, Stack, play_seed, play_seeds};

const SEEDS: u64 = 60;

#[test]
fn every_seed_keeps_every_promise() {
    let summary = play_seeds(0..SEEDS, None);
    assert!(
        summary.broken.is_empty(),
        "replay with `make simulate SEEDS=n`: {:#?}",
        summary.broken
    );
    for status in ["open", "redriven", "returned", "discarded", "left", "aged", "erased"] {
        assert!(summary.coverage.of(&format!("letters that are {status}")) > 0, "none is {status}");
    }
    for case in [
        "migrations",
        "runs that died",
        "erasures that died",
        "erased letters that had been sent",
        "segments removed",
        "pages",
        "pages of storms",
        "stalls longer than a lease",
        "letters whose cause was seen in the log",
    ] {
        assert!(summary.coverage.of(case) > 0, "there were no {case}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let first: Vec<_> = (0..3).map(|seed| play_seed(seed, None)).collect();
    for (seed, played) in (0..).zip(&first) {
        assert!(*played == play_seed(seed, None), "seed {seed} went otherwise");
    }
    assert!(first[0] != first[1]);
}

#[test]
fn each_sabotage_is_caught() {
    for (sabotage, promise) in Sabotage::IN_SEEDS {
        let mut broken = (0..200).flat_map(|seed| play_seed(seed, Some(sabotage)).broken);
        assert!(broken.any(|line| line.starts_with(promise)), "{sabotage:?} went unnoticed");
    }
}

#[tokio::test(start_paused = true)]
async fn of_200_000_kept_letters_everyone_hears_how_many_are_not_archived() {
    let stack = Stack::new(&Setup::default());
    for _ in 0..200_000 {
        stack.add_letter("x".to_owned());
    }
    let report = stack.sweep(Event::Everything).await.unwrap();
    assert_eq!(
        (report.new, report.not_reached, report.reason),
        (120_000, Some(80_000), Some(Reason::InFlightCap))
    );
    stack.deliver_nudges().await;
    let published = stack.published.lock().unwrap();
    assert_eq!((published.issues.len(), published.messages.len()), (1, 2));
    for text in [published.issues[0].body.text(), published.messages[1].clone()] {
        assert!(text.contains("80,000 letters in this queue could not be reached"), "{text}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_count_from_before_a_burst_does_not_end_a_sweep_that_is_still_receiving() {
    let stack = Stack::new(&Setup::default());
    stack.cloud.world().faults.count_lag_ms = 60_000;
    stack.cloud.world().faults.latency_ms = 1_000;
    stack.add_letter("x".to_owned());
    stack.cloud.world().attributes(stack.dlq.as_str()).unwrap();
    for _ in 1..8_000 {
        stack.add_letter("x".to_owned());
    }
    let report = stack.sweep(Event::Everything).await.unwrap();
    assert_eq!((report.new, report.complete), (8_000, true));
}
