//! The queues and the bucket, and starting a process on them.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, Mutex},
    time::Duration,
};

use dlo_fake::{Cloud, Queue};
use dlo_model::{
    Letter, Mode, QueueName,
    examples::{self, NOW},
};
use dlo_queue::{Attributes, Queues};
use dlo_runtime::{Bucket, Deadline};
use dlo_store::Store;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    process::{BUCKET, Hazards, Process},
    sabotage::Sabotage,
    trace::{Role, Trace},
    vendors::Published,
};

/// As in the released bucket.
pub const TICKET_NUDGES: &str = "office-tickets";
pub const CHAT_NUDGES: &str = "office-chat";
pub const SWEEP_NUDGES: &str = "office-sweeps";
pub const LOG_GROUP: &str = "/ecs/orders";

pub struct Setup {
    pub seed: u64,
    pub now: Timestamp,
    /// Its source queue has the same name without `-dlq`.
    pub dlq: &'static str,
    /// Of the source queue.
    pub visibility_timeout: Duration,
    pub max_receive_count: u32,
    /// Whether the stack is given the consumer's log.
    pub reads_log: bool,
    pub sabotage: Option<Sabotage>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            seed: 1,
            now: NOW,
            dlq: "orders-dlq",
            visibility_timeout: Duration::from_secs(30),
            max_receive_count: 3,
            reads_log: false,
            sabotage: None,
        }
    }
}

pub struct Stack {
    pub cloud: Cloud,
    pub source: String,
    pub dlq: QueueName,
    pub published: Arc<Mutex<Published>>,
    pub mode: Cell<Mode>,
    pub reads_log: bool,
    /// For the processes that start from now on.
    pub hazards: Cell<Hazards>,
    processes: RefCell<Vec<Arc<Process>>>,
    sabotage: Option<Sabotage>,
}

impl Stack {
    pub fn new(setup: &Setup) -> Self {
        let cloud = Cloud::new(setup.seed, setup.now);
        let source = setup.dlq.replace("-dlq", "");
        let mut world = cloud.world();
        world.create_bucket(BUCKET);
        world.logs.group(LOG_GROUP);
        let retention = [("MessageRetentionPeriod".into(), "1209600".into())];
        let dlq_arn = world.create_queue(setup.dlq, retention.into()).unwrap().arn.clone();
        let policy =
            json!({"deadLetterTargetArn": dlq_arn, "maxReceiveCount": setup.max_receive_count});
        let attributes = [
            ("RedrivePolicy".into(), policy.to_string()),
            ("VisibilityTimeout".into(), setup.visibility_timeout.as_secs().to_string()),
        ];
        world.create_queue(&source, attributes.into()).unwrap();
        for name in [TICKET_NUDGES, CHAT_NUDGES, SWEEP_NUDGES] {
            world.create_queue(name, Attributes::new()).unwrap();
        }
        drop(world);
        Self {
            cloud,
            source,
            dlq: dlq_arn.name().clone(),
            published: Arc::default(),
            mode: Cell::new(Mode::Keep),
            reads_log: setup.reads_log,
            hazards: Cell::default(),
            processes: RefCell::default(),
            sabotage: setup.sabotage,
        }
    }

    pub fn with_dlq<T>(&self, act: impl FnOnce(&mut Queue) -> T) -> T {
        act(self.cloud.world().queue(self.dlq.as_str()).unwrap())
    }

    /// Dead-letters a message at once, on a standard queue. Returns its id.
    pub fn add_letter(&self, body: String) -> String {
        let mut world = self.cloud.world();
        let message_id = examples::uuid(&mut world.random);
        let source = world.queue(&self.source).unwrap().arn.to_string();
        let letter = Letter {
            message_id: message_id.clone(),
            body,
            message_attributes: Vec::new(),
            system_attributes: [
                ("SentTimestamp".to_owned(), world.now().as_millisecond().to_string()),
                ("DeadLetterQueueSourceArn".to_owned(), source),
            ]
            .into(),
        };
        world.queue(self.dlq.as_str()).unwrap().restore(letter);
        message_id
    }

    /// The consumer logs that it failed on a message, and the line can be found after `lag`.
    pub fn log_failure(&self, message_id: &str, error: &str, lag: SignedDuration) {
        let (now, line) =
            (self.cloud.now(), format!("ERROR failed messageId={message_id} {error}"));
        self.cloud.world().logs.group(LOG_GROUP).put_late("worker", now, &line, now + lag);
    }

    /// Those of every process since the last call, in the order of their starts.
    pub fn take_traces(&self) -> Vec<Trace> {
        self.processes.take().iter().map(|process| process.trace().clone()).collect()
    }

    /// How many requests those processes have made of SQS and S3.
    pub fn take_requests(&self) -> u64 {
        self.processes.take().iter().map(|process| process.trace().requests).sum()
    }

    /// The bucket, for the simulation's own look at it. A fault of the world can still strike.
    pub fn store(&self) -> Store {
        let deadline = Deadline::new(0, self.cloud.now(), Duration::ZERO);
        let (cloud, dlq) = (self.cloud.clone(), self.dlq.clone());
        let process = Process::new(cloud, dlq, Role::Onlooker, deadline, Hazards::default(), None);
        Store::over(Arc::new(process), &Bucket(BUCKET.to_owned()))
    }

    pub(super) fn start(&self, role: Role, allowed: Duration) -> (Arc<Process>, Queues, Store) {
        let (mut random, hazards) = (self.cloud.world().random.fork(), self.hazards.get());
        let most_skew = match role {
            _ if !hazards.has_wrong_clocks => 0,
            Role::Ticket | Role::Chat => 10,
            _ if random.u8(..3) == 0 => 400,
            _ => 10,
        };
        let now = self.cloud.now() + SignedDuration::from_secs(random.i64(-most_skew..=most_skew));
        let deadline = Deadline::new(random.u64(..), now, allowed);
        let (cloud, dlq) = (self.cloud.clone(), self.dlq.clone());
        let process = Arc::new(Process::new(cloud, dlq, role, deadline, hazards, self.sabotage));
        process.note(format_args!("starts as {:?}, at {now} by its clock", process.trace().role));
        self.processes.borrow_mut().push(process.clone());
        let store = Store::over(process.clone(), &Bucket(BUCKET.to_owned()));
        (process.clone(), Queues::over(process), store)
    }
}
