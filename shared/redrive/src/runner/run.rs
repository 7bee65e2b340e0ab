//! A job from its approval to its end, a wave at a time.

use dlo_model::ledger::{ActionKind, JobEnding, JobId, JobRunner};
use dlo_sweep::QueueLock;

use super::{kept::LONGEST_RECEIVING, state::Runner, wave::Verdict};
use crate::{
    CanaryResult, Outcome, Plan, Purpose, QueueLocker, RedriveError, Request, StopReason, Update,
};

/// After an error or an interruption the job is paused, and the same command continues it.
pub async fn run(
    locker: &QueueLocker,
    request: &Request,
    plan: &Plan,
    outcome: &mut Outcome,
) -> Result<(), RedriveError> {
    outcome.unreadable = plan.skipped.unreadable;
    outcome.in_another_job = plan.skipped.in_another_job;
    outcome.losses = plan.losses.iter().map(ToString::to_string).collect();
    if plan.has_leftovers && plan.in_queue == 0 {
        delete_leftovers(locker, plan).await?;
    }
    if plan.letters() == 0 && plan.continues.is_none() {
        outcome.not_reached = if request.has_room_after(0) { plan.out_of_reach } else { 0 };
        return Ok(());
    }
    let id = plan.continues.unwrap_or_else(|| JobId::from(locker.for_next_turn().short_id()));
    let lease = locker.take_job(plan.queue.name(), id).await?;
    let work = async {
        let begun = Runner::begin(locker, (request, plan), (id, lease.clone()), outcome).await?;
        let Some(mut runner) = begun else { return Ok(()) };
        runner.outcome.job = Some(id);
        locker.notify(Update::JobBegan(id));
        locker.notify(Update::Handling(plan.letters()));
        let ended = match Box::pin(runner.handle_all()).await {
            Err(RedriveError::Interrupted) => Ok(runner.stop(StopReason::Interrupted)),
            ended => ended,
        };
        locker.notify(Update::Paused);
        let finished = runner.finish(ended.as_ref().ok().copied().flatten()).await;
        ended.and(finished)
    };
    let done = tokio::select! {
        biased;
        done = work => done,
        never = lease.keep_renewed() => match never {},
    };
    // If this fails, the lease ends by itself.
    let _ = lease.release(&JobRunner {}).await;
    done
}

/// Deletes what an earlier run recorded as handled, and did not live to delete.
async fn delete_leftovers(locker: &QueueLocker, plan: &Plan) -> Result<(), RedriveError> {
    let work = async |lock: &mut QueueLock| {
        locker.hold_all(lock, LONGEST_RECEIVING, |_| true).await?;
        Ok(lock.commit_and_delete_handled(&lock.held()).await?)
    };
    locker.hold(&plan.queue, Purpose::Letters, work).await
}

impl Runner<'_> {
    /// Returns how the job ends, or nothing if it is only paused.
    async fn handle_all(&mut self) -> Result<Option<JobEnding>, RedriveError> {
        loop {
            while self.may_go_on() && self.has_letters() {
                if self.archived.count() > 0 {
                    self.handle_archived().await?;
                } else {
                    self.handle_kept().await?;
                }
            }
            if let Some(reason) = self.reason_to_stop() {
                return Ok(self.stop(reason));
            }
            let job = &self.stored.job;
            let is_watched = job.letters_in_wave() == 0;
            let wait = self.request.redrive().and_then(|options| self.plan.wave_wait(options));
            let Some(wait) = wait.filter(|_| !is_watched) else {
                return Ok(Some(self.end_with_the_last_letter()));
            };
            let wave = job.waves_passed + 1;
            match self.watch_wave(wait).await? {
                Some(Verdict::Passed) => self.pass(wave).await?,
                Some(verdict) => return Ok(Some(self.fail(wave, verdict))),
                None => {}
            }
        }
    }

    fn end_with_the_last_letter(&mut self) -> JobEnding {
        if !self.plan.reaches_more && self.request.has_room_after(self.stored.job.handled) {
            self.outcome.not_reached += self.plan.out_of_reach;
        }
        if self.has_waves() && self.stored.job.handled == 0 && !self.outcome.refused.is_empty() {
            return self.fail(1, Verdict::Inconclusive("the destination refused it"));
        }
        // Only a wave that the evidence passed in full says that its letters were processed.
        if self.is_all_processed { JobEnding::Passed } else { JobEnding::Done }
    }

    async fn pass(&mut self, wave: u32) -> Result<(), RedriveError> {
        if self.stored.job.waves_passed < wave {
            self.stored.record(self.locker, self.plan, ActionKind::PassWaves(wave)).await?;
        }
        if wave == 1 {
            self.outcome.canary = Some(CanaryResult::Passed);
        }
        self.outcome.waves_passed = wave;
        self.locker.notify(Update::WavePassed { wave, returned: self.outcome.returned });
        Ok(())
    }

    fn fail(&mut self, wave: u32, verdict: Verdict) -> JobEnding {
        const LOGGED: &str = "the consumer logged an error for it";
        let (canary, reason, ending) = match verdict {
            Verdict::CameBack => {
                (CanaryResult::Failed, StopReason::TooManyReturns, JobEnding::CameBack)
            }
            Verdict::ErrorsLogged => (
                CanaryResult::Inconclusive(LOGGED),
                StopReason::ErrorsLogged,
                JobEnding::ErrorsLogged,
            ),
            Verdict::Inconclusive(why) => {
                self.outcome.doubt = Some(why);
                (CanaryResult::Inconclusive(why), StopReason::Inconclusive, JobEnding::Inconclusive)
            }
            Verdict::Passed => return JobEnding::Done,
        };
        if wave == 1 {
            self.outcome.canary = Some(canary);
        }
        let is_of_canary = wave == 1 && reason != StopReason::ErrorsLogged;
        self.outcome.stopped = Some(if is_of_canary { StopReason::Canary } else { reason });
        ending
    }

    fn stop(&mut self, reason: StopReason) -> Option<JobEnding> {
        let job = &self.stored.job;
        if self.has_waves() && job.waves_passed == 0 && job.handled > 0 {
            if reason == StopReason::TooManyReturns {
                return Some(self.fail(1, Verdict::CameBack));
            }
            self.outcome.canary = Some(CanaryResult::Inconclusive("the wait was interrupted"));
        }
        self.outcome.stopped = Some(reason);
        match reason {
            StopReason::TooManyReturns => Some(JobEnding::CameBack),
            StopReason::Cancelled => Some(JobEnding::Cancelled),
            _ => None,
        }
    }

    /// Brings the counts into line, so that the ticket and chat can be told.
    async fn finish(&mut self, ending: Option<JobEnding>) -> Result<(), RedriveError> {
        let (locker, id) = (self.locker, self.stored.id);
        let work = async |lock: &mut QueueLock| {
            self.lease.confirm().await?;
            if let Some(how) = ending {
                locker.end_job(lock, id, how).await?;
            }
            let Some(job) = lock.ledger.writer.counts.jobs.get_mut(&id) else { return Ok(0) };
            job.attended_at = None;
            Ok(job.returned)
        };
        match locker.hold(&self.plan.queue, Purpose::Ledger, work).await {
            Ok(returned) => self.note_returns(returned),
            // Someone else has the queue. The job stays paused, and the journal has all that it did.
            Err(RedriveError::Interrupted) => {
                self.outcome.stopped.get_or_insert(StopReason::Interrupted);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
