//! Following one of SQS's move tasks. SQS lists only the latest, which need not be ours.

use std::time::Duration;

use dlo_model::QueueArn;
use dlo_queue::Move;
use dlo_runtime::aws::Fault;
use tokio::time::sleep;

use crate::{QueueLocker, RedriveError, Update, lag::Lag};

const POLL: Duration = Duration::from_secs(1);

pub struct MoveTask<'a> {
    locker: &'a QueueLocker,
    queue: &'a QueueArn,
    /// As it was last listed.
    pub state: Move,
}

impl<'a> MoveTask<'a> {
    pub async fn start(
        locker: &'a QueueLocker,
        queue: &'a QueueArn,
        to: Option<&QueueArn>,
        per_second: u16,
    ) -> Result<Self, RedriveError> {
        let sqs = locker.queues.sqs();
        let earlier = sqs.latest_move(queue).await?.map(|task| task.started_at_ms);
        sqs.start_move(queue, to, per_second.into()).await?;
        let mut lag = Lag::begin(locker);
        while !lag.is_over() {
            let latest = sqs.latest_move(queue).await?;
            if let Some(state) = latest.filter(|task| Some(task.started_at_ms) > earlier) {
                return Ok(Self { locker, queue, state });
            }
            lag.wait().await;
        }
        Err(RedriveError::MoveNotListed(queue.name().clone()))
    }

    /// Whoever started it.
    pub async fn running(
        locker: &'a QueueLocker,
        queue: &'a QueueArn,
    ) -> Result<Self, RedriveError> {
        let running = locker.queues.sqs().latest_move(queue).await?.filter(Move::is_running);
        let state = running.ok_or_else(|| RedriveError::NoMove(queue.name().clone()))?;
        Ok(Self { locker, queue, state })
    }

    /// Waits for its end. A request to stop cancels it.
    pub async fn follow(&mut self, letters: u64) -> Result<(), RedriveError> {
        self.locker.notify(Update::Handling(letters));
        while self.state.is_running() {
            self.locker.notify(Update::Handled(self.state.moved));
            if let Some(handle) = &self.state.handle
                && self.state.status == "RUNNING"
                && self.locker.progress.is_stopped()
            {
                match self.locker.queues.sqs().cancel_move(handle).await {
                    // It has ended since it was listed.
                    Err(error) if error.fault() == Fault::Missing => {}
                    cancelled => cancelled?,
                }
            }
            sleep(POLL).await;
            self.refresh().await?;
        }
        self.locker.notify(Update::Paused);
        Ok(())
    }

    pub async fn refresh(&mut self) -> Result<(), RedriveError> {
        let Some(latest) = self.locker.queues.sqs().latest_move(self.queue).await? else {
            return Err(RedriveError::MoveNotListed(self.queue.name().clone()));
        };
        if latest.started_at_ms == self.state.started_at_ms {
            self.state = latest;
        } else if latest.started_at_ms > self.state.started_at_ms && self.state.is_running() {
            // A queue has one task at a time, so this one has ended, and how can no longer be seen.
            return Err(RedriveError::MoveNotListed(self.queue.name().clone()));
        }
        Ok(())
    }
}
