//! What draining costs in requests to SQS and S3.

use dlo_model::{Mode, event::Event, examples};
use fastrand::Rng;

use super::measure::Measure;
use crate::stack::{Setup, Stack, on_virtual_clock};

const THOUSANDS: u32 = 100;

pub fn requests_to_drain() -> Vec<Measure> {
    let requests = on_virtual_clock(async {
        drain_orders(&Stack::new(&Setup::default()), THOUSANDS * 1_000, &mut Rng::with_seed(1))
            .await
    });
    let what = format!("requests to drain 1,000 letters, in a queue of {THOUSANDS},000");
    vec![Measure::new(what, requests, THOUSANDS, 205)]
}

/// Adds orders of about 1 KB, and drains them in one sweep. Returns its requests.
pub async fn drain_orders(stack: &Stack, letters: u32, random: &mut Rng) -> u64 {
    for _ in 0..letters {
        stack.add_letter(examples::order(random).to_string());
    }
    stack.mode.set(Mode::Drain);
    let report = stack.sweep(Event::Everything).await.unwrap();
    assert_eq!((report.deleted, report.complete), (letters.into(), true));
    stack.take_requests()
}
