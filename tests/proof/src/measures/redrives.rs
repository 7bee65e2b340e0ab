//! A redrive in the middle of an incident. Times are by the fake's clock, with 20 ms to a call.

use std::time::Duration;

use dlo_model::{Mode, ledger::Waves};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::measure::Measure;
use crate::stack::{Errand, Setup, Stack, on_virtual_clock};

const ERROR: &str = "KeyError: 'currency'";
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);

pub fn redrives_during_an_incident() -> Vec<Measure> {
    vec![
        on_virtual_clock(plan_while_letters_arrive()),
        on_virtual_clock(fix_that_works_once()),
        on_virtual_clock(healthy_consumer()),
        on_virtual_clock(longest_hidden()),
    ]
}

pub fn redrive_from_the_archive() -> Vec<Measure> {
    on_virtual_clock(async {
        let stack = stack(&Setup::default());
        stack.mode.set(Mode::Drain);
        let incident = stack.open_incident("OrderPlaced", 100_000, ERROR).await;
        stack.take_requests();
        let errand = Errand { rate: Some(500), waves: Waves::None, ..Errand::redrive(incident) };
        let began = Instant::now();
        let outcome = stack.beside_consumer(|_| Ok(()), stack.carry_out(errand)).await.unwrap();
        assert_eq!(outcome.sent, 100_000);
        let off_ms = milliseconds(began.elapsed()).abs_diff(200_000);
        vec![
            Measure::new("requests to redrive 1,000 of 100,000", stack.take_requests(), 100, 110),
            Measure::new("percent by which that misses --rate 500", off_ms, 2_000, 5),
        ]
    })
}

fn stack(setup: &Setup) -> Stack {
    let stack = Stack::new(setup);
    stack.cloud.world().faults.latency_ms = 20;
    stack
}

fn milliseconds(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap()
}

async fn plan_while_letters_arrive() -> Measure {
    let stack = stack(&Setup::default());
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 1_000, ERROR).await);
    let arriving = async {
        loop {
            stack.add_letter(json!({"type": "RefundAsked"}).to_string());
            sleep(Duration::from_millis(10)).await;
        }
    };
    let began = Instant::now();
    let plan = tokio::select! {
        plan = Box::pin(stack.plan(&errand)) => plan,
        never = arriving => never,
    };
    assert_eq!(plan.letters(), 1_000);
    let what = "seconds to plan one incident, while another arrives at 100 a second";
    Measure::new(what, milliseconds(began.elapsed()), 1_000, 10)
}

async fn fix_that_works_once() -> Measure {
    let stack = stack(&Setup { visibility_timeout: Duration::from_secs(20), ..Setup::default() });
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 10_000, ERROR).await);
    let mut first = Some(());
    let outcome = stack
        .beside_consumer(|_| first.take().ok_or(ERROR), stack.carry_out(errand))
        .await
        .unwrap();
    assert_eq!(outcome.stopped, Some(dlo_redrive::StopReason::TooManyReturns));
    Measure::new(
        "letters sent of 10,000, when all but the first fail in a minute",
        outcome.sent,
        1,
        11,
    )
}

async fn healthy_consumer() -> Measure {
    let stack = stack(&Setup {
        visibility_timeout: Duration::from_mins(3),
        max_receive_count: 5,
        ..Setup::default()
    });
    let errand = Errand::redrive(stack.open_incident("OrderPlaced", 1_000, ERROR).await);
    stack.cloud.world().faults.count_lag_ms = 60_000;
    let began = Instant::now();
    let outcome = stack.beside_consumer(|_| Ok(()), stack.carry_out(errand)).await.unwrap();
    assert_eq!((outcome.sent, outcome.stopped), (1_000, None));
    let what = "seconds to redrive 1,000 letters with the defaults, on counts that lag";
    Measure::new(what, milliseconds(began.elapsed()), 1_000, 300)
}

/// It counts the time for which any letter at all is hidden, which is no less.
async fn longest_hidden() -> Measure {
    let stack = stack(&Setup::default());
    let incident = stack.open_incident("OrderPlaced", 5_001, ERROR).await;
    stack.open_incident("RefundAsked", 4_999, ERROR).await;
    let mut longest = Duration::ZERO;
    let sampling = async {
        let mut all_visible_at = Instant::now();
        loop {
            let attributes = stack.cloud.world().attributes(stack.dlq.as_str()).unwrap();
            if attributes["ApproximateNumberOfMessagesNotVisible"] == "0" {
                all_visible_at = Instant::now();
            }
            longest = longest.max(all_visible_at.elapsed());
            sleep(SAMPLE_INTERVAL).await;
        }
    };
    let redrive = stack.beside_consumer(|_| Ok(()), stack.carry_out(Errand::redrive(incident)));
    let outcome = tokio::select! {
        outcome = redrive => outcome.unwrap(),
        never = sampling => never,
    };
    assert_eq!((outcome.sent, outcome.stopped), (5_001, None));
    let what = "seconds for which other letters stay hidden, in a queue of 10,000";
    Measure::new(what, milliseconds(longest), 1_000, 30)
}
