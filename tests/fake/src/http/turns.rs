//! A limit on the requests that are being answered, which holds any client to that many in flight.

use tokio::sync::{Semaphore, SemaphorePermit};

/// The limit can change at any time, so a request takes its share of a fixed whole.
const WHOLE: usize = 1 << 24;

pub struct Turns(Semaphore);

impl Default for Turns {
    fn default() -> Self {
        Self(Semaphore::new(WHOLE))
    }
}

impl Turns {
    /// Nothing, if `limit` is zero.
    pub async fn take(&self, limit: usize) -> Option<SemaphorePermit<'_>> {
        let share = u32::try_from(WHOLE.checked_div(limit)?).ok()?;
        self.0.acquire_many(share).await.ok()
    }
}
