//! Twenty stormy minutes, and then calm in which the stack must catch up by itself.

use std::{cell::RefCell, rc::Rc, time::Duration};

use dlo::{
    Filter,
    handling::{Canary, Redrive, Request, Source},
};
use dlo_fake::Faults;
use dlo_model::event::Event;
use fastrand::Rng;
use serde_json::json;
use tokio::{task::spawn_local, time::sleep};

use crate::{Office, Role, Sabotage};

pub const KINDS: [&str; 4] = ["Placed", "Paid", "Shipped", "Refunded"];
/// In every payload, and so never in a log, a ticket or a message.
pub const PRIVATE: &str = "quillwort";
const SCENES: usize = 60;

pub struct Story {
    pub office: Rc<Office>,
    /// The kinds that a person asked to redrive, and to discard.
    pub redriven: Vec<String>,
    pub discarded: Vec<String>,
}

pub async fn play(seed: u64, sabotage: Option<Sabotage>) -> Story {
    let mut random = Rng::with_seed(seed);
    let office = Rc::new(Office::new(seed, random.u8(..3) == 0, sabotage));
    let story =
        RefCell::new(Story { office: office.clone(), redriven: Vec::new(), discarded: Vec::new() });
    office.mode.set(if random.bool() { "keep" } else { "drain" });
    office.is_stormy.set(true);
    office.cloud.world().faults = storm(&mut random);

    let mut processes = Vec::new();
    for scene in 0..SCENES {
        let (it, roll) = (office.clone(), random.u8(..100));
        match roll {
            0..25 => (0..random.usize(1..16)).for_each(|number| {
                let note = format!("{PRIVATE} {scene} {number}");
                let body = json!({"type": random.choice(KINDS), "note": note});
                office.dead_letter(body.to_string(), random.u8(..4));
            }),
            25..40 => {
                processes.push(spawn_local(async move { drop(it.sweep(Event::Schedule).await) }))
            }
            40..58 => {
                processes.push(spawn_local(async move { drop(it.sweep(Event::Everything).await) }))
            }
            58..76 => processes.push(spawn_local(async move { it.nudge(Role::Ticket).await })),
            76..86 => processes.push(spawn_local(async move { it.nudge(Role::Chat).await })),
            86..94 => {
                if let Some(request) = request(&office, &story, &mut random).await {
                    processes.push(spawn_local(async move { it.handle(request).await }));
                }
            }
            94..97 => office.consume(random.bool()),
            97 => office.cloud.world().queue(office.dlq.as_str()).unwrap().purge(),
            98 => drop(office.cloud.world().start_move(office.dlq.as_str(), None, 1)),
            _ => office.mode.set(if office.mode.get() == "keep" { "drain" } else { "keep" }),
        }
        // Half the scenes overlap the one before.
        sleep(Duration::from_millis(if random.bool() {
            random.u64(..400)
        } else {
            random.u64(..80_000)
        }))
        .await;
    }
    for process in processes {
        process.await.unwrap();
    }

    office.is_stormy.set(false);
    office.cloud.world().faults = Faults::default();
    // Longer than an hour, which is the most that a scheduled sweep may skip.
    for _ in 0..16 {
        sleep(Duration::from_mins(5)).await;
        office.sweep(Event::Schedule).await;
        office.deliver_nudges().await;
    }
    story.into_inner()
}

fn storm(random: &mut Rng) -> Faults {
    let mut up_to = |most: f64| if random.bool() { random.f64() * most } else { 0.0 };
    let chances = Faults {
        duplicate: up_to(0.2),
        false_empty: up_to(0.3),
        undeleted: up_to(0.1),
        entry_failure: up_to(0.1),
        throttle: up_to(0.03),
        race: up_to(0.1),
        lost_reply: up_to(0.03),
        ..Faults::default()
    };
    let in_flight_cap = if random.u8(..5) == 0 { 25 } else { chances.in_flight_cap };
    Faults {
        latency_ms: 5,
        jitter_ms: random.u64(..300),
        count_lag_ms: random.i64(0..2) * 60_000,
        in_flight_cap,
        ..chances
    }
}

async fn request(office: &Office, story: &RefCell<Story>, random: &mut Rng) -> Option<Request> {
    let ledger = office.ledger().await?;
    let (id, incident) = random.choice(&ledger.counts.incidents)?;
    let mut filter = Filter::default();
    filter.incidents.push(*id);
    let canary =
        if random.u8(..4) == 0 { Canary::Wait(Duration::from_secs(20)) } else { Canary::Skip };
    let redrive = (random.u8(..4) > 0).then_some(Redrive {
        to: None,
        per_second: 5.0,
        canary,
        max_returns: 5,
    });
    // Letters that were archived without diagnosis are of any kind.
    let kinds = incident.kind.clone().map_or(KINDS.map(str::to_owned).to_vec(), |kind| vec![kind]);
    let mut story = story.borrow_mut();
    if redrive.is_some() { &mut story.redriven } else { &mut story.discarded }.extend(kinds);
    Some(Request { by: "ana".to_owned(), filter, limit: None, source: Source::Open, redrive })
}
