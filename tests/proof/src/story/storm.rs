//! Overlapping runs, people and accidents, while every fault can strike.

use std::{rc::Rc, time::Duration};

use dlo_fake::Faults;
use dlo_model::{
    Mode,
    event::Event,
    ledger::{Counts, LedgerDocument, Waves, keys},
};
use dlo_store::no_incidents;
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::Value;
use tokio::{
    task::{JoinHandle, spawn_local},
    time::sleep,
};
use tracing::info;

use super::traffic::Traffic;
use crate::stack::{BUCKET, Erasure, Errand, Hazards, Stack, Steering};

const SCENES: usize = 80;

/// A segment that was removed behind the product's back.
pub struct Removal {
    pub key: String,
    pub at: Timestamp,
    pub was_before_migration_ended: bool,
}

/// What only some stories have.
#[derive(Clone, Copy)]
pub struct Extras {
    pub has_floods: bool,
    pub has_erasures: bool,
}

struct Storm<'s> {
    stack: &'s Rc<Stack>,
    traffic: &'s Traffic,
    extras: Extras,
    has_rebuilds: bool,
    random: Rng,
    running: Vec<JoinHandle<()>>,
    removals: Vec<Removal>,
    last_errand: Option<Errand>,
}

/// Returns when every process has ended, with the faults switched off again.
pub async fn rage(
    stack: &Rc<Stack>,
    traffic: &Traffic,
    extras: Extras,
    mut random: Rng,
) -> Vec<Removal> {
    // A run in a flood makes a hundred times the calls, and should still be able to finish.
    let severity = if extras.has_floods { 0.05 } else { 1.0 };
    stack.hazards.set(hazards(severity, &mut random));
    stack.cloud.world().faults = faults(&mut random);
    let mut storm = Storm {
        stack,
        traffic,
        extras,
        // Not in every story, because a rebuild would hide the counters' earlier mistakes.
        has_rebuilds: random.u8(..4) == 0,
        random,
        running: Vec::new(),
        removals: Vec::new(),
        last_errand: None,
    };
    for _ in 0..SCENES {
        storm.play_scene().await;
        // Half the scenes overlap the one before.
        let longest_pause_ms = if storm.random.bool() { 400 } else { 80_000 };
        sleep(Duration::from_millis(storm.random.u64(..longest_pause_ms))).await;
    }
    for process in storm.running {
        process.await.unwrap();
    }
    // Sweeps stand aside for a move, and that of a flood would take hours. There may be none.
    let _ = stack.cloud.world().cancel_move(stack.dlq.as_str());
    stack.hazards.set(Hazards::default());
    stack.cloud.world().faults = Faults::default();
    storm.removals
}

impl Storm<'_> {
    async fn play_scene(&mut self) {
        let stack = self.stack.clone();
        match self.random.u8(..100) {
            0..8 if self.extras.has_floods => {
                self.traffic.flood(&stack, self.random.usize(..15_000), &mut self.random);
            }
            0..8 => self.send_burst(),
            8..24 => self.spawn(async move { drop(stack.sweep(Event::Schedule).await) }),
            24..42 => self.spawn(async move { drop(stack.sweep(Event::Everything).await) }),
            42..58 => self.spawn(async move { stack.open_tickets().await }),
            62..67 if self.extras.has_erasures => {
                let erasure = self.choose_erasure();
                let at_prompt = Duration::from_secs(self.random.choice([0, 0, 45]).unwrap());
                self.spawn(async move { drop(stack.erase(erasure, at_prompt).await) });
            }
            58..67 => self.spawn(async move { stack.tell_chat().await }),
            67..70 if self.has_rebuilds => self.spawn(async move { stack.rebuild().await }),
            86..89 => {
                let steering = self.random.choice([Steering::Cancel, Steering::GoOn]).unwrap();
                self.spawn(async move { stack.steer(steering).await });
            }
            67..86 => {
                if let Some(errand) = self.choose_errand().await {
                    self.spawn(async move { drop(stack.carry_out(errand).await) });
                }
            }
            89..93 => {
                if let Some(kind) = self.last_errand.as_ref().and_then(|it| it.kind.clone()) {
                    self.traffic.toggle(kind);
                }
            }
            93..96 => self.remove_segment(),
            96 => {
                info!(at = %stack.cloud.now(), "story: the queue is purged");
                stack.with_dlq(dlo_fake::Queue::purge);
            }
            97 => {
                info!(at = %stack.cloud.now(), "story: SQS moves the letters back");
                // It is refused while another is running.
                let _ = stack.cloud.world().start_move(stack.dlq.as_str(), None, 1);
            }
            _ => {
                stack.mode.update(|mode| if mode == Mode::Keep { Mode::Drain } else { Mode::Keep })
            }
        }
    }

    fn spawn(&mut self, process: impl Future<Output = ()> + 'static) {
        self.running.push(spawn_local(process));
    }

    fn send_burst(&mut self) {
        for _ in 0..self.random.usize(1..25) {
            self.traffic.produce(self.stack, &mut self.random);
        }
    }

    /// Often the last one again, as when two people see one ticket or one gives up waiting.
    async fn choose_errand(&mut self) -> Option<Errand> {
        if self.last_errand.is_none() || self.random.bool() {
            let ledger = self.stack.store().ledger(&self.stack.dlq, no_incidents).await.ok()??;
            let is_from_archive = self.random.u8(..4) == 0;
            let mut incidents = ledger.counts.largest_first();
            incidents.retain(|(_, incident)| is_from_archive || incident.open() > 0);
            let (id, incident) = self.random.choice(incidents)?;
            let kind = ledger.details.descriptions.get(&id)?.kind.clone();
            self.last_errand = Some(Errand {
                incident: id,
                kind: kind.filter(|_| !incident.is_catch_all()),
                rate: self
                    .random
                    .choice([None, Some(1), Some(1), Some(2), Some(5), Some(20)])
                    .unwrap(),
                waves: self.choose_waves(),
                is_from_archive,
                is_asked_first: self.random.u8(..4) == 0,
                limit: self.choose_limit(),
            });
        }
        self.last_errand.clone()
    }

    fn choose_erasure(&mut self) -> Erasure {
        let known = self.stack.with_dlq(|queue| {
            let departed = queue.departures.iter().flatten().map(|(letter, _)| letter);
            queue.letters().chain(departed).map(|it| it.message_id.clone()).collect::<Vec<_>>()
        });
        match self.random.choice(known) {
            Some(id) if self.random.bool() => Erasure::MessageId(id),
            // A tenth of all letters, and more of them keep arriving.
            _ => Erasure::Text(format!(r#""note":"\w+ \d*{}""#, self.random.u8(..10))),
        }
    }

    fn choose_waves(&mut self) -> Waves {
        match self.random.u8(..6) {
            0 => Waves::WaitInFull,
            1 | 2 => Waves::WaitAtMost(Duration::from_secs(self.random.u64(2..40))),
            _ => Waves::None,
        }
    }

    fn choose_limit(&mut self) -> Option<u64> {
        if self.random.u8(..4) == 0 {
            return Some(self.random.u64(1..6));
        }
        self.extras.has_floods.then_some(200)
    }

    fn remove_segment(&mut self) {
        let (mut world, dlq) = (self.stack.cloud.world(), &self.stack.dlq);
        let segments = world.list(BUCKET, &keys::letters(dlq), false).unwrap();
        let Some(key) = self.random.choice(segments) else { return };
        world.bucket(BUCKET).unwrap().delete(&key);
        let counts = world.get(BUCKET, &keys::document(dlq.into(), Counts::NAME)).unwrap();
        let is_migrating = counts.is_some_and(|counts| {
            let envelope: Value = serde_json::from_slice(&counts.bytes).unwrap();
            envelope["v"] == 1 || !envelope["body"]["reindex"].is_null()
        });
        info!(at = %world.now(), key, "story: a segment is removed");
        let at = world.now();
        self.removals.push(Removal { key, at, was_before_migration_ended: is_migrating });
    }
}

/// Half the time nothing, so that each fault is also seen with few others.
fn chance_up_to(most: f64, random: &mut Rng) -> f64 {
    if random.bool() { random.f64() * most } else { 0.0 }
}

fn hazards(severity: f64, random: &mut Rng) -> Hazards {
    Hazards {
        crash: chance_up_to(0.012 * severity, random),
        freeze: chance_up_to(0.008 * severity, random),
        slow_call: chance_up_to(0.012 * severity, random),
        has_wrong_clocks: random.bool(),
    }
}

fn faults(random: &mut Rng) -> Faults {
    Faults {
        duplicate: chance_up_to(0.2, random),
        false_empty: chance_up_to(0.3, random),
        undeleted: chance_up_to(0.1, random),
        entry_failure: chance_up_to(0.1, random),
        throttle: chance_up_to(0.03, random),
        race: chance_up_to(0.1, random),
        lost_reply: chance_up_to(0.03, random),
        latency_ms: 5,
        jitter_ms: random.u64(..300),
        count_lag_ms: if random.bool() { 60_000 } else { 0 },
        in_flight_cap: if random.u8(..5) == 0 { 25 } else { Faults::default().in_flight_cap },
        requests_at_once: 0,
    }
}
