//! SQS and S3 for tests: fast, counting every request, and as unkind as the real ones can be.
//!
//! A [`World`] is plain state. [`Cloud`] adds a clock and long polls, and [`serve`] speaks HTTP.

mod bucket;
mod faults;
mod http;
mod messages;
mod moves;
mod queue;
mod world;

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use dlo_queue::Received;
use dlo_runtime::aws::AwsError;
use jiff::Timestamp;
use tokio::time::Instant;

pub use bucket::Condition;
pub use faults::Faults;
pub use http::serve;
pub use messages::Draft;
pub use queue::{Departure, Queue};
pub use world::World;

pub const ACCOUNT: &str = "000000000000";
const POLL_STEP: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Cloud {
    world: Arc<Mutex<World>>,
    /// Tokio's clock, so that a simulation can run a day in a moment.
    started: (Timestamp, Instant),
}

impl Cloud {
    pub fn new(seed: u64, now: Timestamp) -> Self {
        Self { world: Arc::new(Mutex::new(World::new(seed))), started: (now, Instant::now()) }
    }

    pub fn now(&self) -> Timestamp {
        self.started.0 + self.started.1.elapsed()
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock().unwrap_or_else(PoisonError::into_inner);
        world.now_ms = self.now().as_millisecond();
        world
    }

    pub async fn receive(
        &self,
        url: &str,
        most: usize,
        wait: Duration,
        hide_for: Option<Duration>,
    ) -> Result<Vec<Received>, AwsError> {
        let deadline = Instant::now() + wait;
        if self.world().strikes(|it| it.false_empty) {
            tokio::time::sleep(wait).await;
            return Ok(Vec::new());
        }
        loop {
            let received = self.world().receive(url, most, hide_for, wait.is_zero())?;
            if !received.is_empty() || Instant::now() >= deadline {
                return Ok(received);
            }
            tokio::time::sleep(POLL_STEP).await;
        }
    }
}

fn refusal(code: &str) -> AwsError {
    AwsError::new("fake", code, "refused by the fake")
}
