//! A calm year, with a new incident each day.

use std::time::Duration;

use dlo_model::{event::Event, examples};

use crate::Office;

const DAYS: usize = 365;
const LETTERS_PER_DAY: usize = 20;

pub fn ledger_bytes_after_a_year() -> usize {
    crate::virtual_clock().block_on(async {
        let (office, mut random) = (Office::new(1, false, None), fastrand::Rng::with_seed(1));
        for _ in 0..DAYS {
            let kind: String = (0..6).map(|_| random.char('g'..='z')).collect();
            for _ in 0..LETTERS_PER_DAY {
                let mut order = examples::order(&mut random);
                order["type"] = kind.as_str().into();
                office.dead_letter(order.to_string(), 0);
            }
            for _ in 0..2 {
                office.sweep(Event::Schedule).await;
                office.deliver_nudges().await;
                office.cloud.world().queue(office.dlq.as_str()).unwrap().purge();
                tokio::time::sleep(Duration::from_hours(12)).await;
            }
        }
        assert!(office.outside.lock().unwrap().issues.len() >= DAYS);
        office.ledger_bytes()
    })
}
