//! The application: a producer that never pauses for long, and a consumer that is slow to fail.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    time::Duration,
};

use dlo_fake::Draft;
use fastrand::Rng;
use jiff::SignedDuration;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::stack::Stack;

const KINDS: [&str; 4] = ["CartOpened", "CardCharged", "ParcelShipped", "RefundAsked"];
/// In every payload, and so never in a log, a ticket or a message.
pub const PRIVATE: &str = "quillwort";
/// The consumer logs nothing when it fails on these.
const SILENT_KIND: &str = KINDS[3];
const LOG_LAG: SignedDuration = SignedDuration::from_secs(90);
const GROUPS: u8 = 4;
const POLL_INTERVAL: Duration = Duration::from_secs(3);

pub fn kind_of(body: &str) -> String {
    serde_json::from_str::<Value>(body).unwrap()["type"].as_str().unwrap().to_owned()
}

pub fn error_type_of(kind: &str) -> String {
    format!("{kind}Error")
}

#[derive(Default)]
pub struct Traffic {
    /// The consumer fails every message that is not of one of these kinds.
    mended_kinds: RefCell<BTreeSet<String>>,
    is_all_mended: Cell<bool>,
    produced: Cell<u64>,
}

impl Traffic {
    /// Sends a message every `mean_pause` or so, for as long as this is polled.
    pub async fn keep_producing(&self, stack: &Stack, mean_pause: Duration, mut random: Rng) {
        loop {
            self.produce(stack, &mut random);
            sleep(mean_pause.mul_f64(random.f64() * 2.0)).await;
        }
    }

    pub fn produce(&self, stack: &Stack, random: &mut Rng) {
        let draft = self.next_draft(stack, random);
        stack.cloud.world().enqueue(&stack.source, draft).unwrap();
    }

    /// Dead-letters many at once, on a standard queue, as if a fleet of consumers had failed them.
    pub fn flood(&self, stack: &Stack, letters: usize, random: &mut Rng) {
        for _ in 0..letters {
            stack.add_letter(self.next_draft(stack, random).body);
        }
    }

    fn next_draft(&self, stack: &Stack, random: &mut Rng) -> Draft {
        let number = self.produced.replace(self.produced.get() + 1);
        let body = json!({"type": random.choice(KINDS), "note": format!("{PRIVATE} {number}")});
        let is_fifo = stack.dlq.is_fifo();
        Draft {
            body: body.to_string(),
            group: is_fifo.then(|| random.u8(..GROUPS).to_string()),
            deduplication_id: is_fifo.then(|| number.to_string()),
            ..Draft::default()
        }
    }

    /// A message that fails stays hidden for its visibility timeout, as often as SQS allows.
    pub async fn keep_consuming(&self, stack: &Stack) {
        loop {
            self.consume(stack);
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Mends the consumer for this kind, or breaks it again.
    pub fn toggle(&self, kind: String) {
        let mut mended = self.mended_kinds.borrow_mut();
        if !mended.remove(&kind) {
            mended.insert(kind);
        }
    }

    pub fn break_all(&self) {
        self.is_all_mended.set(false);
        self.mended_kinds.take();
    }

    pub fn mend_all(&self) {
        self.is_all_mended.set(true);
    }

    fn consume(&self, stack: &Stack) {
        let mut world = stack.cloud.world();
        // The faults are for the product.
        let faults = std::mem::take(&mut world.faults);
        let mut failed = Vec::new();
        for _ in 0..GROUPS {
            for received in world.receive(&stack.source, 10, None, false).unwrap() {
                let kind = kind_of(&received.letter.body);
                if self.is_all_mended.get() || self.mended_kinds.borrow().contains(&kind) {
                    world.delete(&stack.source, vec![&received.receipt.0]).unwrap();
                } else {
                    failed.push(received.letter);
                }
            }
        }
        world.faults = faults;
        drop(world);
        for letter in failed.iter().filter(|_| stack.reads_log) {
            let body: Value = serde_json::from_str(&letter.body).unwrap();
            let (kind, note) = (kind_of(&letter.body), body["note"].as_str().unwrap_or_default());
            if kind != SILENT_KIND {
                let error = format!("{}: cannot handle {note}", error_type_of(&kind));
                stack.log_failure(&letter.message_id, &error, LOG_LAG);
            }
        }
    }
}
