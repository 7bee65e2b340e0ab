//! One seed's story, from its first letter to its last sweep.

use std::{rc::Rc, time::Duration};

use dlo_model::{Mode, event::Event};
use fastrand::Rng;
use tokio::time::sleep;

use super::{
    released::{Recording, Released},
    storm::{self, Extras, Removal},
    traffic::Traffic,
};
use crate::stack::{BUCKET, Erasure, Sabotage, Setup, Stack};

const SCHEDULE: Duration = Duration::from_mins(5);
/// The most that a holder which was killed may cost.
const LONGEST_LOCKOUT: Duration = Duration::from_mins(2);
/// Only a flood gives the index more pages than a run keeps in memory, and it is slow to play.
const SEEDS_PER_FLOOD: u64 = 100;
/// An erasure rewrites the ledger's text, and so would hide earlier mistakes in it.
const SEEDS_PER_ERASURE: u64 = 3;

pub struct Story {
    pub stack: Rc<Stack>,
    /// Empty, unless the story began with the release's bucket.
    pub released: Released,
    pub removals: Vec<Removal>,
    pub was_locked_too_long: bool,
}

pub async fn play(seed: u64, sabotage: Option<Sabotage>) -> Story {
    let mut random = Rng::with_seed(seed);
    let (stack, released) = begin(seed, sabotage, &mut random);
    let mut story = Story { stack, released, removals: Vec::new(), was_locked_too_long: false };
    let has_floods = seed % SEEDS_PER_FLOOD == SEEDS_PER_FLOOD - 1 && !story.stack.dlq.is_fifo();
    let extras = Extras { has_floods, has_erasures: seed.is_multiple_of(SEEDS_PER_ERASURE) };
    story.stack.cloud.world().bucket(BUCKET).unwrap().is_versioned = extras.has_erasures;
    let traffic = Traffic::default();
    story.play_outage(&traffic, extras, &mut random).await;
    if random.u8(..4) == 0 {
        // Long enough for kept letters to expire and for drained ones to age.
        follow_schedule(&story.stack, 16, Duration::from_hours(24)).await;
        if random.bool() {
            story.play_outage(&traffic, Extras { has_floods: false, ..extras }, &mut random).await;
        }
    }
    story
}

impl Story {
    async fn play_outage(&mut self, traffic: &Traffic, extras: Extras, random: &mut Rng) {
        let stack = &self.stack;
        let mean_pause = Duration::from_secs(random.choice([4, 15, 40]).unwrap());
        let producer = traffic.keep_producing(stack, mean_pause, random.fork());
        let application = async { tokio::join!(producer, traffic.keep_consuming(stack)) };
        let outage = async {
            traffic.break_all();
            self.removals.extend(storm::rage(stack, traffic, extras, random.fork()).await);
            sleep(LONGEST_LOCKOUT).await;
            let report = stack.sweep(Event::Everything).await.unwrap();
            self.was_locked_too_long |= report.locked_for.is_some();
            // Redriven letters come back now, with no `dlo` to see them.
            follow_schedule(stack, 2, SCHEDULE).await;
            traffic.mend_all();
            follow_schedule(stack, 2, SCHEDULE).await;
        };
        tokio::select! {
            biased;
            () = outage => {}
            _ = application => unreachable!("the application never stops"),
        }
        if extras.has_erasures {
            // Any later erasure finishes those that were killed, whatever it looks for itself.
            stack.erase(Erasure::Text("nobody".to_owned()), Duration::ZERO).await;
        }
        // Longer than an hour, which is the most that a scheduled sweep may skip.
        follow_schedule(stack, 14, SCHEDULE).await;
    }
}

fn begin(seed: u64, sabotage: Option<Sabotage>, random: &mut Rng) -> (Rc<Stack>, Released) {
    let recording = (random.u8(..3) == 0).then(Recording::read);
    let mut setup = Setup {
        seed,
        dlq: random.choice(Recording::QUEUES).unwrap(),
        visibility_timeout: Duration::from_secs(random.choice([20, 60, 120]).unwrap()),
        max_receive_count: random.u32(2..=4),
        reads_log: seed % 2 == 1,
        sabotage,
        ..Setup::default()
    };
    if let Some(recording) = &recording {
        setup.now = recording.recorded_at;
    }
    let stack = Stack::new(&setup);
    stack.mode.set(if random.bool() { Mode::Keep } else { Mode::Drain });
    let released = recording.map(|recording| recording.restore(&stack)).unwrap_or_default();
    stack.with_dlq(|queue| {
        queue.departures = Some(Vec::new());
        queue.stamps_arrivals = true;
    });
    (Rc::new(stack), released)
}

async fn follow_schedule(stack: &Stack, ticks: usize, interval: Duration) {
    for _ in 0..ticks {
        sleep(interval).await;
        stack.sweep(Event::Schedule).await;
        stack.deliver_nudges().await;
    }
}
