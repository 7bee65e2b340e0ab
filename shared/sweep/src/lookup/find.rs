//! One lookup, from the index to the commit of what it found.

use std::time::Duration;

use dlo_model::{
    QueueArn,
    ledger::{Counts, Holder, lookup::next_look},
};
use dlo_runtime::Deadline;
use dlo_store::IndexReader;
use tracing::info;

use super::{round::Round, search::Answers};
use crate::{LockError, LockRequest, QueueLock, Sweeper};

const LONGEST_SEARCH: Duration = Duration::from_secs(70);
/// What was found is lost if another run keeps the lease for longer.
const LONGEST_WAIT_FOR_LEASE: Duration = Duration::from_secs(30);
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const WIND_DOWN: Duration = Duration::from_secs(10);
/// So that its run id differs from those of the sweep and of a person's turns.
const RUN_NUMBER: u64 = 1 << 32;

impl Sweeper {
    /// Looks up the letters that `counts` say are due, and files them by their causes. Returns the
    /// counts that it leaves, or nothing if there was nothing to do.
    ///
    /// `nudge` is to have the queue swept again after a delay, and returns whether it will be.
    pub async fn find_causes(
        &self,
        counts: &Counts,
        deadline: &Deadline,
        nudge: impl AsyncFnOnce(Duration) -> bool,
    ) -> Result<Option<Counts>, LockError> {
        let can_confirm = self.logs.is_some() && counts.lookups.unconfirmed > 0;
        if counts.lookups.awaited == 0 && !can_confirm {
            return Ok(None);
        }
        let (queue, deadline) = (counts.queue_arn.name(), deadline.sibling(RUN_NUMBER));
        let Some(snapshot) = self.store.snapshot(queue).await? else { return Ok(None) };
        let mut index = IndexReader::new(self.store.clone(), snapshot);
        let searching = deadline.at_most(LONGEST_SEARCH.min(deadline.remaining() / 2));
        let answers = match &self.logs {
            Some(access) => self.search_log(access, &mut index, &searching).await?,
            None => Answers::default(),
        };
        let round = Round::new(answers, &index.snapshot.counts, self.logs.as_ref(), deadline.now());
        drop(index);

        let filing = deadline.leaving(WIND_DOWN.min(deadline.remaining() / 4));
        let work = async |lock: &mut QueueLock| {
            if lock.counts().reindex.is_some() {
                return Ok(());
            }
            lock.ledger.catch_up_with_journal().await?;
            lock.file_answers(&round, &filing).await?;
            lock.refile(&filing).await?;
            lock.commit().await?;
            if let Some(delay) = next_look(lock.counts(), deadline.now())
                && nudge(delay.unsigned_abs()).await
            {
                lock.ledger.writer.counts.lookups.nudge_at = deadline.now().checked_add(delay).ok();
            }
            Ok(())
        };
        let turn =
            Box::pin(self.wait_for_lock(&counts.queue_arn, &deadline).await?.hold(work)).await;
        turn.outcome.and(turn.released)?;
        let (found, awaited) = (round.answers.found.len(), turn.counts.lookups.awaited);
        info!(%queue, found, awaited, "looked up causes");
        Ok(Some(turn.counts))
    }

    async fn wait_for_lock(
        &self,
        queue: &QueueArn,
        deadline: &Deadline,
    ) -> Result<QueueLock, LockError> {
        let patience = deadline.at_most(LONGEST_WAIT_FOR_LEASE.min(deadline.remaining() / 2));
        loop {
            let (store, arn) = (self.store.clone(), queue.clone());
            let counts = store.counts(queue.name()).await?;
            let request =
                LockRequest { store, arn, counts, holder: Holder::Function, intake: None };
            match QueueLock::take(request, deadline).await {
                Err(LockError::Store(error))
                    if error.is_another_run() && !patience.remaining().is_zero() => {}
                taken => return taken,
            }
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}
