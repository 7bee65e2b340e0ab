//! Waiting for what SQS reports to catch up with what it has done.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::{QueueLocker, Update};

/// A minute, and a margin.
const LONGEST_LAG: Duration = Duration::from_secs(75);
const PAUSE: Duration = Duration::from_secs(1);

pub struct Lag<'a> {
    locker: &'a QueueLocker,
    ends_at: Instant,
    has_waited: bool,
}

impl<'a> Lag<'a> {
    pub fn begin(locker: &'a QueueLocker) -> Self {
        Self { locker, ends_at: Instant::now() + LONGEST_LAG, has_waited: false }
    }

    pub fn is_over(&self) -> bool {
        Instant::now() >= self.ends_at
    }

    pub async fn wait(&mut self) {
        if !self.has_waited {
            self.has_waited = true;
            self.locker.notify(Update::WaitingForCounts(LONGEST_LAG));
        }
        sleep(PAUSE).await;
    }
}
