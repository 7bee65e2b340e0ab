//! One run of a function or of `dlo`, which can die, freeze, wait too long or lose an answer.

use std::{
    collections::BTreeMap,
    fmt::Display,
    pin::pin,
    sync::{Mutex, MutexGuard},
    task::Poll,
    time::Duration,
};

use bytes::Bytes;
use dlo_fake::{Cloud, World};
use dlo_model::QueueName;
use dlo_runtime::{Deadline, aws::AwsError};
use tokio::time::{Instant, sleep, sleep_until};
use tracing::info;

use super::{
    sabotage::Sabotage,
    trace::{Role, Trace},
};

pub const BUCKET: &str = "archive";
pub const THROTTLED: &str = "RequestThrottled";
pub const NO_REPLY: &str = "NoReply";

/// Each is a chance before every call, and again after it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hazards {
    pub crash: f64,
    /// The whole process stops for longer than a lease, as a laptop does when it sleeps.
    pub freeze: f64,
    /// One call takes longer than a lease, while the rest of the process goes on.
    pub slow_call: f64,
    pub has_wrong_clocks: bool,
}

pub struct Process {
    pub cloud: Cloud,
    pub dlq: QueueName,
    pub deadline: Deadline,
    pub sabotage: Option<Sabotage>,
    /// The segments that [`Sabotage::DeleteBeforePut`] has held back.
    pub unput: Mutex<Vec<(String, Bytes)>>,
    /// The counts that it last stored.
    pub last_counts: Mutex<Option<Bytes>>,
    /// The leases of jobs as it last stored them, by key: its own, and those that it replaced.
    pub job_leases: Mutex<BTreeMap<String, Bytes>>,
    hazards: Hazards,
    trace: Mutex<Trace>,
    frozen_until: Mutex<Option<Instant>>,
}

impl Process {
    pub fn new(
        cloud: Cloud,
        dlq: QueueName,
        role: Role,
        deadline: Deadline,
        hazards: Hazards,
        sabotage: Option<Sabotage>,
    ) -> Self {
        Self {
            trace: Mutex::new(Trace { role, started_at: cloud.now(), ..Trace::default() }),
            unput: Mutex::default(),
            last_counts: Mutex::default(),
            job_leases: Mutex::default(),
            frozen_until: Mutex::default(),
            cloud,
            dlq,
            deadline,
            sabotage,
            hazards,
        }
    }

    pub fn trace(&self) -> MutexGuard<'_, Trace> {
        self.trace.lock().unwrap()
    }

    /// Adds a line to the log, for whoever replays a seed.
    pub fn note(&self, event: impl Display) {
        info!(target: "fake", "{} {} {event}", self.cloud.now().strftime("%T%.3f"), &self.deadline.run_id()[..4]);
    }

    /// Runs `work` until it ends or the process dies. While it is frozen not even its timers fire.
    pub async fn perform<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        let is_stopped = || self.trace().has_died || self.frozen_until.lock().unwrap().is_some();
        loop {
            let until_stopped = std::future::poll_fn(|context| match work.as_mut().poll(context) {
                Poll::Pending if !is_stopped() => Poll::Pending,
                polled => Poll::Ready(polled),
            });
            if let Poll::Ready(done) = until_stopped.await {
                return Some(done);
            }
            if self.trace().has_died {
                return None;
            }
            let frozen_until = self.frozen_until.lock().unwrap().take();
            sleep_until(frozen_until.unwrap()).await;
        }
    }

    pub async fn face_hazards(&self) {
        let mut random = self.cloud.world().random.fork();
        if random.f64() < self.hazards.crash {
            self.note("dies");
            self.trace().has_died = true;
        }
        if self.trace().has_died {
            std::future::pending::<()>().await;
        }
        if random.f64() < self.hazards.freeze {
            let pause = self.note_stall("freezes", random.u64(31..400));
            *self.frozen_until.lock().unwrap() = Some(Instant::now() + pause);
            // It has to yield for the freeze to begin.
            sleep(Duration::from_millis(1)).await;
        } else if random.f64() < self.hazards.slow_call {
            sleep(self.note_stall("has a slow call", random.u64(31..120))).await;
        }
    }

    fn note_stall(&self, how: &str, seconds: u64) -> Duration {
        self.note(format_args!("{how} for {seconds} s"));
        let (now, pause) = (self.cloud.now(), Duration::from_secs(seconds));
        self.trace().stalls.push(now..now + pause);
        pause
    }

    /// One call to AWS. A fault here is one that the SDK's own retries did not get past.
    pub async fn request<T>(
        &self,
        effect: impl Future<Output = Result<T, AwsError>>,
    ) -> Result<T, AwsError> {
        self.trace().requests += 1;
        let latency = self.cloud.world().latency();
        sleep(latency).await;
        self.face_hazards().await;
        let is_throttled = self.cloud.world().strikes(|faults| faults.throttle);
        let result =
            if is_throttled { Err(AwsError::new("fake", THROTTLED, "")) } else { effect.await };
        self.face_hazards().await;
        let is_lost = self.cloud.world().strikes(|faults| faults.lost_reply);
        if is_lost { Err(AwsError::new("fake", NO_REPLY, "")) } else { result }
    }

    /// A [request](Self::request) that takes effect at once.
    pub async fn call<T>(
        &self,
        effect: impl FnOnce(&mut World) -> Result<T, AwsError>,
    ) -> Result<T, AwsError> {
        self.request(async { effect(&mut self.cloud.world()) }).await
    }
}
