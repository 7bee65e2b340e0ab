//! A world with a clock, shared by everything that calls it.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use dlo_logs::{Filter, Function, Mapping, Page};
use dlo_model::QueueArn;
use dlo_queue::Received;
use dlo_runtime::aws::AwsError;
use jiff::Timestamp;
use tokio::time::Instant;

use crate::World;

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

/// `Logs::over(Arc::new(cloud.clone()))` searches the world's logs with no HTTP.
#[async_trait]
impl dlo_logs::Api for Cloud {
    async fn filter(&self, filter: Filter<'_>) -> Result<Page, AwsError> {
        let page = self.world().logs.filter(filter, self.now());
        let latency = Duration::from_millis(self.world().logs.faults.latency_ms);
        tokio::time::sleep(latency).await;
        page
    }

    async fn mappings(&self, source: &QueueArn) -> Result<Vec<Mapping>, AwsError> {
        Ok(self.world().logs.mappings(&source.to_string()))
    }

    async fn function(&self, arn: &str) -> Result<Function, AwsError> {
        self.world().logs.function(arn)
    }
}
