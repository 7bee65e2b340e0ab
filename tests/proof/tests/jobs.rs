//! Redrives in the middle of an incident, on a clock that lets minutes pass.
#![expect(clippy::unwrap_used, reason = "a test's helper should fail loudly too")]

use std::{cell::RefCell, time::Duration};

use dlo_model::{
    Letter, Mode,
    event::Event,
    ledger::{JobEnding, Waves},
};
use dlo_operations::Stage;
use dlo_proof::{Errand, Sabotage, Setup, Stack, Steering, measures};
use dlo_redrive::{CanaryResult, StopReason};
use dlo_store::no_incidents;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

const OLD_ERROR: &str = "KeyError: 'currency'";
const NEW_ERROR: &str = "ConnectionRefusedError: [Errno 111] Connection refused";
const MINUTE: Duration = Duration::from_mins(1);

fn stack(setup: &Setup, mode: Mode) -> Stack {
    let stack = Stack::new(setup);
    stack.mode.set(mode);
    stack
}

fn number_of(letter: &Letter) -> u64 {
    serde_json::from_str::<Value>(&letter.body).unwrap()["number"].as_u64().unwrap()
}

async fn open_letters(stack: &Stack) -> u64 {
    let ledger = stack.store().ledger(&stack.dlq, no_incidents).await.unwrap().unwrap();
    ledger.counts.incidents.values().map(dlo_model::ledger::Incident::open).sum()
}

async fn follow_schedule(stack: &Stack, ticks: u32) {
    for _ in 0..ticks {
        sleep(MINUTE * 5).await;
        stack.sweep(Event::Schedule).await.unwrap();
        stack.deliver_nudges().await;
    }
}

#[test]
fn the_measures_of_a_redrive_meet_their_targets() {
    for measure in measures::redrives_during_an_incident() {
        println!("{measure}");
        assert!(measure.is_met(), "{measure}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_fix_that_fails_slowly_stops_at_the_second_wave() {
    for mode in [Mode::Keep, Mode::Drain] {
        let stack = stack(&Setup::default(), mode);
        let errand = Errand::redrive(stack.open_incident("OrderPlaced", 270, OLD_ERROR).await);
        let mut first = Some(());
        let consumer = |_: &Letter| first.take().ok_or(OLD_ERROR);
        let outcome = stack.beside_consumer(consumer, stack.carry_out(errand)).await.unwrap();
        assert_eq!((outcome.sent, outcome.returned), (11, 10), "{mode:?}");
        assert_eq!(outcome.canary, Some(CanaryResult::Passed));
        assert_eq!(outcome.stopped, Some(StopReason::TooManyReturns));
        assert_eq!(open_letters(&stack).await, 269);
    }
}

#[tokio::test(start_paused = true)]
async fn errors_in_the_log_stop_it_before_any_letter_has_come_back() {
    let slow = Setup { reads_log: true, visibility_timeout: MINUTE * 10, ..Setup::default() };
    let stack = stack(&slow, Mode::Keep);
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 50, OLD_ERROR).await);
    let redrive = timeout(MINUTE, stack.carry_out(errand));
    let outcome = stack.beside_consumer(|_| Err(OLD_ERROR), redrive).await.unwrap().unwrap();
    assert_eq!((outcome.sent, outcome.returned), (1, 0));
    assert_eq!(outcome.stopped, Some(StopReason::ErrorsLogged));
}

#[tokio::test(start_paused = true)]
async fn a_fifo_group_goes_whole_and_in_order_or_stops_early() {
    let fifo = Setup { dlq: "orders-dlq.fifo", ..Setup::default() };
    let stack = stack(&fifo, Mode::Keep);
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 200, OLD_ERROR).await);
    let failed =
        stack.beside_consumer(|_| Err(OLD_ERROR), stack.carry_out(errand.clone())).await.unwrap();
    assert_eq!((failed.sent, failed.stopped), (1, Some(StopReason::Canary)));

    let mut processed = Vec::new();
    let consumer = |letter: &Letter| {
        processed.push(number_of(letter));
        Ok(())
    };
    let outcome = stack.beside_consumer(consumer, stack.carry_out(errand)).await.unwrap();
    assert_eq!((outcome.sent, outcome.stopped), (200, None));
    assert_eq!(processed, (1..200).chain([0]).collect::<Vec<_>>());
}

#[tokio::test(start_paused = true)]
async fn the_office_works_on_while_a_wave_is_watched() {
    let stack = stack(&Setup::default(), Mode::Keep);
    let orders = stack.open_incident("OrderPlaced", 20, OLD_ERROR).await;
    let others = async {
        sleep(Duration::from_secs(20)).await;
        let refunds = stack.open_incident("RefundAsked", 30, OLD_ERROR).await;
        assert_eq!(stack.published.lock().unwrap().issues.len(), 2);
        stack.mute(refunds).await;
        let errand = Errand { waves: Waves::None, ..Errand::redrive(refunds) };
        assert_eq!(stack.carry_out(errand).await.unwrap().sent, 30);
    };
    let both =
        async { tokio::join!(stack.carry_out(Errand::redrive(orders)), timeout(MINUTE, others)) };
    let (outcome, others) = stack.beside_consumer(|_| Ok(()), both).await;
    others.unwrap();
    assert!(outcome.is_some_and(|it| it.sent == 20 && it.is_whole()));
}

#[tokio::test(start_paused = true)]
async fn another_machine_continues_with_what_was_approved_and_no_more() {
    for mode in [Mode::Keep, Mode::Drain] {
        let stack = stack(&Setup::default(), mode);
        let incident = stack.open_incident("OrderPlaced", 50, OLD_ERROR).await;
        let errand = Errand { limit: Some(40), ..Errand::redrive(incident) };
        let processed = RefCell::new(Vec::new());
        let story = async {
            timeout(Duration::from_secs(90), stack.carry_out(errand)).await.unwrap_err();
            stack.add_letter(json!({"type": "OrderPlaced", "number": 99}).to_string());
            follow_schedule(&stack, 2).await;
            assert_eq!(processed.borrow().len(), 11, "only a running dlo sends");
            let [job] = &stack.jobs().await[..] else { unreachable!() };
            assert_eq!((job.state, job.handled, job.letters), (Stage::Paused, 11, 40));
            stack.continue_job(job).await.unwrap()
        };
        let consumer = |letter: &Letter| {
            processed.borrow_mut().push(number_of(letter));
            Ok(())
        };
        let outcome = stack.beside_consumer(consumer, story).await;
        assert_eq!((outcome.sent, outcome.stopped), (29, None), "{mode:?}");
        let mut processed = processed.take();
        processed.sort_unstable();
        processed.dedup();
        assert!(processed.len() == 40 && !processed.contains(&99), "{processed:?}");
        assert_eq!(open_letters(&stack).await, 11);
    }
}

#[tokio::test(start_paused = true)]
async fn a_running_job_is_steered_from_elsewhere_and_has_one_runner() {
    let stack = stack(&Setup::default(), Mode::Keep);
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 200, OLD_ERROR).await);
    let steering = async {
        sleep(Duration::from_secs(15)).await;
        let [job] = &stack.jobs().await[..] else { unreachable!() };
        assert_eq!((job.state, job.handled), (Stage::Running, 1));
        let refusal = stack.continue_job(job).await.unwrap_err().to_string();
        assert!(refusal.contains("ana"), "{refusal}");
        stack.steer(Steering::GoOn).await;
        sleep(Duration::from_secs(20)).await;
        stack.steer(Steering::Cancel).await;
    };
    let both = async { tokio::join!(stack.carry_out(errand), steering) };
    let outcome = stack.beside_consumer(|_| Ok(()), both).await.0.unwrap();
    assert_eq!((outcome.sent, outcome.stopped), (11, Some(StopReason::Cancelled)));
    assert_eq!(stack.jobs().await[0].ending, Some(JobEnding::Cancelled));
    assert_eq!(open_letters(&stack).await, 189);
}

#[tokio::test(start_paused = true)]
async fn with_no_dlo_running_the_ticket_and_chat_end_with_the_true_outcome() {
    for mode in [Mode::Keep, Mode::Drain] {
        let stack = stack(&Setup { reads_log: true, ..Setup::default() }, mode);
        let incident = stack.open_incident("OrderPlaced", 270, OLD_ERROR).await;
        let story = async {
            let errand = Errand { waves: Waves::None, ..Errand::redrive(incident) };
            assert_eq!(stack.carry_out(errand).await.unwrap().sent, 270);
            stack.deliver_nudges().await;
            follow_schedule(&stack, 4).await;
        };
        let consumer =
            |letter: &Letter| if number_of(letter) < 10 { Err(NEW_ERROR) } else { Ok(()) };
        stack.beside_consumer(consumer, story).await;

        assert_eq!(open_letters(&stack).await, 10);
        let outcome = "260 processed as far as we can see, 10 came back with a new error";
        let published = stack.published.lock().unwrap();
        let [old, new] = &published.issues[..] else { unreachable!("{mode:?}") };
        assert_eq!(
            old.comments.iter().filter(|it| it.contains(outcome)).count(),
            1,
            "{:#?}",
            old.comments
        );
        assert!(new.body.text().contains("ConnectionRefusedError"));
        let messages = &published.messages;
        assert_eq!(messages.iter().filter(|it| it.contains(outcome)).count(), 1, "{messages:#?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_return_is_not_blamed_on_the_error_that_it_carried() {
    let stack = stack(&Setup { reads_log: true, ..Setup::default() }, Mode::Keep);
    stack.add_letter(json!({"type": "OrderPlaced", "errorMessage": OLD_ERROR}).to_string());
    let incident = stack.open_incident("OrderPlaced", 0, OLD_ERROR).await;
    let story = async {
        stack.carry_out(Errand { waves: Waves::None, ..Errand::redrive(incident) }).await.unwrap();
        follow_schedule(&stack, 3).await;
    };
    stack.beside_consumer(|_| Err(NEW_ERROR), story).await;
    let published = stack.published.lock().unwrap();
    let [_, new] = &published.issues[..] else { unreachable!() };
    let text = new.body.text();
    assert!(text.contains("ConnectionRefusedError") && !text.contains("KeyError"), "{text}");
}

#[tokio::test(start_paused = true)]
async fn a_fifo_job_that_is_continued_sends_the_letters_that_were_behind() {
    for letters in [15, 200] {
        let stack = stack(&Setup { dlq: "orders-dlq.fifo", ..Setup::default() }, Mode::Keep);
        let errand = Errand::redrive(stack.open_incident("OrderPlaced", letters, OLD_ERROR).await);
        let story = async {
            timeout(Duration::from_secs(100), stack.carry_out(errand)).await.unwrap_err();
            sleep(MINUTE * 3).await;
            let [job] = &stack.jobs().await[..] else { unreachable!() };
            assert_eq!(job.handled, 11);
            stack.continue_job(job).await.unwrap()
        };
        let outcome = stack.beside_consumer(|_| Ok(()), story).await;
        assert_eq!((outcome.sent + 11, outcome.is_whole()), (letters as u64, true));
    }
}

#[tokio::test(start_paused = true)]
async fn fifo_letters_of_another_incident_that_come_within_reach_are_no_shortfall() {
    let stack = stack(&Setup { dlq: "orders-dlq.fifo", ..Setup::default() }, Mode::Keep);
    let orders = stack.open_incident("OrderPlaced", 10, OLD_ERROR).await;
    stack.open_incident("RefundAsked", 3, OLD_ERROR).await;
    let errand = Errand { waves: Waves::None, ..Errand::redrive(orders) };
    let outcome = stack.beside_consumer(|_| Ok(()), stack.carry_out(errand)).await.unwrap();
    assert_eq!((outcome.sent, outcome.is_whole()), (10, true));
}

#[tokio::test(start_paused = true)]
async fn a_stopped_consumer_passes_no_wave_on_a_stale_count_and_processes_nothing() {
    let stack = stack(&Setup::default(), Mode::Keep);
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 50, OLD_ERROR).await);
    stack.cloud.world().faults.count_lag_ms = 60_000;
    let outcome = stack.carry_out(errand).await.unwrap();
    assert!(matches!(outcome.canary, Some(CanaryResult::Inconclusive(_))), "{outcome:?}");
    assert_eq!(outcome.sent, 1);

    follow_schedule(&stack, 3).await;
    let comments = stack.published.lock().unwrap().issues[0].comments.join("\n");
    assert!(comments.contains("nothing showed that they were processed"), "{comments}");
    assert!(!comments.contains("as far as we can see"), "{comments}");
}

#[tokio::test(start_paused = true)]
async fn a_wave_cannot_be_passed_while_it_is_being_sent() {
    let stack = stack(&Setup::default(), Mode::Drain);
    let incident = stack.open_incident("OrderPlaced", 50, OLD_ERROR).await;
    let errand = Errand { rate: Some(1), ..Errand::redrive(incident) };
    let steering = async {
        for pause in [15, 5] {
            sleep(Duration::from_secs(pause)).await;
            stack.steer(Steering::GoOn).await;
        }
        sleep(Duration::from_secs(30)).await;
        stack.steer(Steering::Cancel).await;
    };
    let both = async { tokio::join!(stack.carry_out(errand), steering) };
    let outcome = stack.beside_consumer(|_| Ok(()), both).await.0.unwrap();
    assert_eq!((outcome.sent, outcome.waves_passed), (11, 1));
}

#[tokio::test(start_paused = true)]
async fn a_laptop_that_wakes_after_its_job_was_taken_over_sends_no_more() {
    assert_eq!(sends_of_100_with_a_laptop_that_sleeps(None).await, 100);
    assert!(sends_of_100_with_a_laptop_that_sleeps(Some(Sabotage::SkipLeaseCheck)).await > 101);
}

async fn sends_of_100_with_a_laptop_that_sleeps(sabotage: Option<Sabotage>) -> u64 {
    let stack = stack(&Setup { sabotage, ..Setup::default() }, Mode::Drain);
    let incident = stack.open_incident("OrderPlaced", 100, OLD_ERROR).await;
    let errand = Errand { rate: Some(1), waves: Waves::None, ..Errand::redrive(incident) };
    let story = async {
        // It sleeps for as long as nothing polls it.
        let mut laptop = Box::pin(stack.carry_out(errand));
        timeout(Duration::from_millis(10_500), &mut laptop).await.unwrap_err();
        sleep(MINUTE).await;
        let [job] = &stack.jobs().await[..] else { unreachable!() };
        let waking = async {
            sleep(Duration::from_secs(20)).await;
            laptop.await
        };
        tokio::join!(stack.continue_job(job), waking).0.unwrap();
        sleep(MINUTE).await;
    };
    let mut sends = 0;
    let consumer = |_: &Letter| {
        sends += 1;
        Ok(())
    };
    stack.beside_consumer(consumer, story).await;
    sends
}

#[tokio::test(start_paused = true)]
async fn an_alert_stays_open_through_a_redrive_that_fails_and_ends_with_one_that_works() {
    let stack = stack(&Setup::default(), Mode::Keep);
    let alerts = || {
        let published = stack.published.lock().unwrap();
        published.alerts.iter().map(|alert| alert.is_open).collect::<Vec<_>>()
    };
    let incident = stack.open_incident("OrderPlaced", 20, OLD_ERROR).await;
    let all_at_once = Errand { waves: Waves::None, ..Errand::redrive(incident) };
    for (outcome, is_open) in [(Err(OLD_ERROR), true), (Ok(()), false)] {
        stack.deliver_nudges().await;
        stack.carry_out(all_at_once.clone()).await.unwrap();
        stack.deliver_nudges().await;
        assert_eq!((open_letters(&stack).await, alerts()), (0, vec![true]));
        stack.beside_consumer(|_| outcome, follow_schedule(&stack, 3)).await;
        assert_eq!(alerts(), [is_open]);
    }
}
