//! A deployed stack: a queue pair, a bucket, and the processes that work on them.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use alarm_to_chat::{ChatHandler, services::Routes};
use archive_to_s3::Archiver;
use dlo::handling::{self, Outcome, Request};
use dlo_fake::{Cloud, Draft};
use dlo_model::{QueueName, QueueRef, event::Event, examples::NOW, ledger::Ledger};
use dlo_queue::Queues;
use dlo_runtime::{Bucket, Run, Settings, lambda::Task};
use dlo_store::Store;
use dlo_sweep::{Custody, Policy, Sweeper, Watch};
use jiff::SignedDuration;
use open_ticket::TicketHandler;
use serde_json::json;

use crate::{
    Sabotage,
    link::{BUCKET, Link, State},
    outside::{Outside, Vendor},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Sweep,
    Ticket,
    Chat,
    Person,
}

pub struct Office {
    pub cloud: Cloud,
    pub source: String,
    pub dlq: QueueName,
    pub outside: Arc<Mutex<Outside>>,
    pub mode: Cell<&'static str>,
    /// Whether processes die, freeze and have wrong clocks.
    pub is_stormy: Cell<bool>,
    pub(crate) links: RefCell<Vec<(Role, Arc<Link>)>>,
    sabotage: Option<Sabotage>,
}

impl Office {
    pub fn new(seed: u64, is_fifo: bool, sabotage: Option<Sabotage>) -> Self {
        let (cloud, suffix) = (Cloud::new(seed, NOW), if is_fifo { ".fifo" } else { "" });
        let (source, dlq) = (format!("orders{suffix}"), format!("orders-dlq{suffix}"));
        {
            let mut world = cloud.world();
            world.create_bucket(BUCKET);
            let queue = world
                .create_queue(&dlq, [("MessageRetentionPeriod".into(), "1209600".into())].into())
                .unwrap();
            queue.departures = Some(Vec::new());
            let policy =
                json!({"deadLetterTargetArn": queue.arn, "maxReceiveCount": 1}).to_string();
            world.create_queue(&source, [("RedrivePolicy".into(), policy)].into()).unwrap();
            for name in ["tickets", "chat"] {
                world.create_queue(name, BTreeMap::new()).unwrap();
            }
        }
        let (mode, is_stormy, links) = (Cell::new("keep"), Cell::new(false), RefCell::default());
        Self {
            cloud,
            source,
            dlq: dlq.parse().unwrap(),
            outside: Arc::default(),
            mode,
            is_stormy,
            links,
            sabotage,
        }
    }

    pub fn dead_letter(&self, body: String, group: u8) {
        let mut world = self.cloud.world();
        let [group, deduplication_id] = [group.to_string(), world.random.u64(..).to_string()]
            .map(|it| self.dlq.is_fifo().then_some(it));
        world
            .enqueue(&self.source, Draft { body, group, deduplication_id, ..Draft::default() })
            .unwrap();
        drop(world);
        self.consume(false);
    }

    /// Works through the source queue, succeeding with every message or with none.
    pub fn consume(&self, succeeds: bool) {
        let mut world = self.cloud.world();
        let faults = std::mem::take(&mut world.faults);
        while world.queue(&self.source).unwrap().letters().next().is_some() {
            let hide_for = Duration::from_secs(succeeds.into());
            for received in world
                .receive(&self.source, 10, Some(hide_for), false)
                .unwrap()
                .iter()
                .filter(|_| succeeds)
            {
                world.delete(&self.source, vec![&received.receipt.0]).unwrap();
            }
        }
        world.faults = faults;
    }

    fn start(&self, role: Role, seconds: u64) -> (Arc<Link>, Queues, Store, Run) {
        let mut random = self.cloud.world().random.fork();
        let (id, roll) = (random.u64(..), random.i64(-10..=10));
        // A clock minutes behind makes a lease look over to others while its holder works on.
        let skew = roll * if role == Role::Sweep && id.is_multiple_of(4) { 40 } else { 1 };
        let (crash, freeze, skew) =
            if self.is_stormy.get() { (0.006, 0.003, skew) } else { (0.0, 0.0, 0) };
        let link = Arc::new(Link {
            cloud: self.cloud.clone(),
            state: Mutex::new(State::new(crash, freeze, self.sabotage)),
        });
        self.links.borrow_mut().push((role, link.clone()));
        let run = Run::new(
            id,
            self.cloud.now() + SignedDuration::from_secs(skew),
            Duration::from_secs(seconds),
        );
        (
            link.clone(),
            Queues::over(link.clone()),
            Store::over(link, &Bucket(BUCKET.to_owned())),
            run,
        )
    }

    fn settings(&self) -> Settings<'_> {
        Settings::new(|name| match name {
            "DLO_BUCKET" => Some(BUCKET.to_owned()),
            "DLO_QUEUES" => Some(self.dlq.to_string()),
            "DLO_MODE" => Some(self.mode.get().to_owned()),
            "DLO_TICKET_QUEUE_URL" => Some("tickets".to_owned()),
            "DLO_CHAT_QUEUE_URL" => Some("chat".to_owned()),
            "DLO_TRACKER" => Some("github".to_owned()),
            "DLO_TRACKER_PROJECT" | "DLO_TRACKER_TOKEN" => Some("a/b".to_owned()),
            _ => None,
        })
    }

    /// Nothing, if the function died.
    pub async fn sweep(&self, event: Event) -> Option<dlo_sweep::Report> {
        let (link, queues, store, run) = self.start(Role::Sweep, 240);
        let archiver =
            Archiver::new(queues, store, archive_to_s3::Config::read(self.settings()).unwrap());
        let report = link.run(archiver.handle(vec![Task { event, message_id: None }], run)).await?;
        link.put_late();
        report.unwrap().queues.pop()
    }

    /// Invokes `open-ticket` or `alarm-to-chat` with a nudge.
    pub async fn nudge(&self, role: Role) {
        let (link, queues, store, run) =
            self.start(role, if role == Role::Ticket { 60 } else { 30 });
        let tasks =
            vec![Task { event: Event::Nudge(self.dlq.clone()), message_id: Some("m".to_owned()) }];
        let vendor = Box::new(Vendor { link: link.clone(), outside: self.outside.clone() });
        if role == Role::Ticket {
            let config = open_ticket::Config::read(self.settings()).unwrap();
            link.run(
                TicketHandler { config, store, queues, tracker: Some(vendor), logs: None }
                    .handle(tasks, run),
            )
            .await;
        } else {
            let config = alarm_to_chat::Config::read(self.settings()).unwrap();
            let routes = Some(Routes { default: vendor, named: BTreeMap::new() });
            link.run(ChatHandler { config, store, routes }.handle(tasks, run)).await;
        }
    }

    /// Invokes the other two functions only if they have been nudged.
    pub async fn deliver_nudges(&self) {
        for (queue, role) in [("tickets", Role::Ticket), ("chat", Role::Chat)] {
            let is_nudged = self.cloud.world().queue(queue).unwrap().letters().next().is_some();
            self.cloud.world().queue(queue).unwrap().purge();
            if is_nudged {
                self.nudge(role).await;
            }
        }
    }

    /// What `dlo redrive --yes` and `dlo discard --yes` do.
    pub async fn handle(&self, request: Request) {
        let (link, queues, store, run) = self.start(Role::Person, 86_400);
        let sweeper = Sweeper { queues, store, policy: Policy::default(), watch: Watch::default() };
        let work = async {
            let mut custody =
                Custody::take(&sweeper, &QueueRef::Name(self.dlq.clone()), &run).await.ok()?;
            let done = async {
                custody.hold_all(|_| {}).await?;
                let plan = handling::plan(&sweeper.queues, &mut custody, &request).await?;
                handling::execute(
                    &sweeper,
                    &mut custody,
                    &request,
                    plan,
                    (&mut Outcome::default(), &|_| {}),
                    &run,
                )
                .await
            };
            let failed = done.await.is_err();
            link.state.lock().unwrap().was_struck |= failed;
            custody.release().await.ok()
        };
        link.run(work).await;
    }

    pub fn store(&self) -> Store {
        Store::over(
            Arc::new(Link { cloud: self.cloud.clone(), state: Mutex::default() }),
            &Bucket(BUCKET.to_owned()),
        )
    }

    pub async fn ledger(&self) -> Option<Ledger> {
        self.store().ledger(&self.dlq).await.ok().flatten()
    }

    pub fn ledger_bytes(&self) -> usize {
        let mut world = self.cloud.world();
        let ledgers =
            world.bucket(BUCKET).unwrap().iter().filter(|(key, _)| key.starts_with("ledgers/"));
        ledgers.map(|(_, object)| object.bytes.len()).sum()
    }
}
