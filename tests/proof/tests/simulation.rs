use dlo_model::{event::Event, ledger::Reason};
use dlo_proof::{Office, Sabotage, broken_promises, simulate};

#[test]
fn every_seed_keeps_every_promise() {
    let broken = broken_promises(0..200);
    assert!(broken.is_empty(), "{} broke a promise:\n{}", broken.len(), broken.join("\n"));
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..4 {
        assert_eq!(simulate(seed, None), simulate(seed, None));
    }
    assert_ne!(simulate(0, None), simulate(1, None));
}

#[test]
fn each_sabotage_is_caught() {
    for (sabotage, promise) in [
        (Sabotage::DeleteBeforePut, "lost:"),
        (Sabotage::DropIfMatch, "miscounted:"),
        (Sabotage::SkipTicketClaim, "tickets:"),
    ] {
        let caught = (0..200)
            .filter_map(|seed| simulate(seed, Some(sabotage)).err())
            .find(|it| it.contains(promise));
        println!(
            "{sabotage:?}: {}",
            caught.unwrap_or_else(|| panic!("{sabotage:?} went unnoticed"))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn of_200_000_kept_letters_everyone_hears_how_many_are_not_archived() {
    let office = Office::new(1, false, None);
    for _ in 0..200_000 {
        let draft = dlo_fake::Draft { body: "x".to_owned(), ..Default::default() };
        office.cloud.world().enqueue(office.dlq.as_str(), draft).unwrap();
    }
    let report = office.sweep(Event::Everything).await.unwrap();
    assert_eq!(
        (report.new, report.not_reached, report.reason),
        (120_000, Some(80_000), Some(Reason::InFlightCap))
    );
    office.deliver_nudges().await;
    let outside = office.outside.lock().unwrap();
    assert_eq!((outside.issues.len(), outside.messages.len()), (1, 2));
    for text in [outside.issues[0].body.text(), outside.messages[1].clone()] {
        assert!(text.contains("80,000 letters in this queue could not be reached"), "{text}");
    }
}
