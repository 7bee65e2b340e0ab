//! One sweep of a queue, from the decision to make it to its report.

use std::time::Duration;

use dlo_model::{
    Mode, QueueName, QueueRef,
    ledger::{Counts, Holder, LastSweep, Reason, Shortfall, plan},
};
use dlo_queue::Queues;
use dlo_runtime::Deadline;
use dlo_store::{Store, StoreError};
use tracing::warn;

use crate::{
    Ending, Intake, LockError, LockRequest, LogAccess, Policy, Progress, QueueLock, Report,
    archiving::Diagnosing,
};

/// The most that is set aside for storing, releasing and saving. Short runs set aside a third.
const WIND_DOWN: Duration = Duration::from_secs(40);
/// After this many sweeps in a row have died, a letter may be what is killing them.
const DEATHS_BEFORE_SKIPPING_DIAGNOSIS: u32 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Only find out whether a scheduled pass can be skipped.
    Glance,
    Now,
}

pub struct Swept {
    pub report: Report,
    /// The counts as they stand in S3, if they could be read.
    pub counts: Option<Counts>,
}

#[derive(Clone)]
pub struct Sweeper {
    pub queues: Queues,
    pub store: Store,
    pub policy: Policy,
    pub progress: Progress,
    /// Nothing, if no log may be read.
    pub logs: Option<LogAccess>,
}

impl Sweeper {
    /// Sweeps one queue within `deadline`. Whatever goes wrong is in the report.
    pub async fn sweep(&self, queue: &QueueRef, urgency: Urgency, deadline: &Deadline) -> Swept {
        let mut swept = Swept { report: Report::new(queue.name(), self.policy.mode), counts: None };
        match deadline.limit(Box::pin(self.try_sweep(queue, urgency, deadline, &mut swept))).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => swept.report.fail(&error),
            Err(_) => swept.report.fall_short(Reason::OutOfTime),
        }
        swept
    }

    /// Migrates and ages a ledger that no sweep is looking after. Returns its counts if it did.
    pub async fn tend(
        &self,
        queue: &QueueName,
        deadline: &Deadline,
    ) -> Result<Option<Counts>, LockError> {
        let counts = self.store.counts(queue).await?;
        let Some(due) = counts.stored.body().filter(|it| it.needs_upkeep(deadline.now())) else {
            return Ok(None);
        };
        let (store, arn) = (self.store.clone(), due.queue_arn.clone());
        let is_deleted = self.queues.is_deleted(&arn).await;
        let request = LockRequest { store, arn, counts, holder: Holder::Function, intake: None };
        let working = deadline.at_most(deadline.remaining() / 2);
        let work = async |lock: &mut QueueLock| {
            lock.reindex(&working).await?;
            if lock.counts().reindex.is_some() {
                return Ok(());
            }
            lock.ledger.catch_up_with_journal().await?;
            if is_deleted {
                lock.note_queue_deleted().await?;
            }
            lock.close_old_letters().await?;
            lock.refile(&working).await
        };
        let turn = QueueLock::take(request, deadline).await?.hold(work).await;
        turn.outcome.and(turn.released)?;
        Ok(Some(turn.counts))
    }

    async fn try_sweep(
        &self,
        given: &QueueRef,
        urgency: Urgency,
        deadline: &Deadline,
        swept: &mut Swept,
    ) -> Result<(), LockError> {
        let (opened, counts) =
            tokio::join!(self.queues.open(given), self.store.counts(given.name()));
        let (queue, facts) = opened?;
        swept.report.not_reached = Some(facts.depth.total());
        let counts = counts?;
        let recorded = counts.stored.body();
        if let Some(other) = recorded.filter(|it| it.queue_arn != facts.arn) {
            return Err(LockError::BucketServesAnother(other.queue_arn.clone()));
        }
        swept.counts = recorded.cloned();
        self.policy.check_sweepable(&facts)?;
        if urgency == Urgency::Glance {
            // Tags are read only for a pass, so until the next one they stand as recorded.
            swept.report.mode = recorded.and_then(|it| it.profile.mode).unwrap_or(self.policy.mode);
            let skip = plan::sweep::skip(recorded, facts.depth, swept.report.mode, deadline.now());
            let needs_pass = counts.stored.is_unfinished()
                || recorded.is_some_and(|it| self.policy.would_tell_otherwise(it));
            if let Some(skip) = skip.filter(|_| !needs_pass) {
                swept.report.skip(skip, recorded);
            }
            return Ok(());
        }

        let (mode, profile) =
            self.policy.for_queue(&self.queues, given, recorded.map(|it| &it.profile)).await;
        swept.report.mode = mode;
        swept.report.ignored_tags.clone_from(&profile.problems);
        let (store, arn) = (self.store.clone(), facts.arn.clone());
        let mut intake = Intake::for_sweep((queue, facts), mode, self.progress.clone(), *deadline);
        intake.archiving.logs.clone_from(&self.logs);
        let request =
            LockRequest { store, arn, counts, holder: Holder::Sweep, intake: Some(intake) };
        let mut lock = QueueLock::take(request, deadline).await?;
        lock.ledger.writer.counts.profile = profile;

        let turn = lock.hold(async |lock| lock.sweep(&mut swept.report).await).await;
        swept.counts = Some(turn.counts);
        turn.outcome.and(turn.released.map_err(LockError::from))
    }
}

impl QueueLock {
    async fn sweep(&mut self, report: &mut Report) -> Result<(), LockError> {
        let wind_down = WIND_DOWN.min(self.deadline.remaining() / 3);
        let (receiving, storing) =
            (self.deadline.leaving(wind_down), self.deadline.leaving(wind_down / 2));
        let diagnosing = self.choose_diagnosing();
        // Archiving goes on whatever becomes of these.
        let reindexed = self.reindex(&receiving.at_most(receiving.remaining() / 3)).await;
        self.warn_of(reindexed.map(drop), "the index is not finished");
        let caught_up = self.ledger.catch_up_with_journal().await;
        self.warn_of(caught_up, "the journal was not read");

        let Some(mut pass) = self.pass() else { return Ok(()) };
        let ended = storing.limit(pass.run(&receiving)).await;
        let ended = ended.unwrap_or(Ok(Ending::Short(Reason::OutOfTime)));
        report.seen = pass.state.seen;
        report.new = pass.new;
        report.deleted = pass.state.deleted;
        report.detail = (pass.delete_error.as_ref())
            .map(|error| format!("some letters are archived but still in the queue ({error})"));
        let ending = ended.as_ref().map_or_else(|error| Ending::Short(error.reason()), |it| *it);
        self.conclude(ending, report).await;

        self.release_letters(&self.deadline.leaving(wind_down / 8)).await;
        if self.counts().reindex.is_none() && !self.committer.has_uncommitted_changes() {
            let upkeep = async {
                self.close_old_letters().await?;
                if diagnosing == Diagnosing::On { self.refile(&receiving).await } else { Ok(()) }
            };
            let kept_up = storing.limit(upkeep).await.unwrap_or(Ok(()));
            self.warn_of(kept_up, "the ledger's upkeep is left to the next sweep");
        }
        ended.map(drop)
    }

    fn choose_diagnosing(&mut self) -> Diagnosing {
        let is_deadly = self.committer.lease.abandoned() >= DEATHS_BEFORE_SKIPPING_DIAGNOSIS;
        let diagnosing = if is_deadly { Diagnosing::Skipped } else { Diagnosing::On };
        if let Some(intake) = &mut self.intake {
            intake.archiving.diagnosing = diagnosing;
        }
        diagnosing
    }

    fn warn_of(&self, result: Result<(), StoreError>, consequence: &str) {
        if let Err(error) = result {
            warn!(queue = %self.ledger.queue(), %error, "{consequence}");
        }
    }

    /// Records how the pass ended, in the report and in the ledger.
    async fn conclude(&mut self, ending: Ending, report: &mut Report) {
        let Some(intake) = &mut self.intake else { return };
        if let Ending::Short(_) = ending {
            intake.depth = intake.queue.facts().await.map_or(intake.depth, |facts| facts.depth);
        }
        let held = intake.held.clone();
        let depth = intake.depth.total();
        let mode = intake.archiving.mode;
        let shortfall = match ending {
            Ending::Short(reason) => Some(self.shortfall(reason)),
            Ending::Complete | Ending::KeptUp => None,
        };
        report.not_reached = Some(shortfall.as_ref().map_or(0, |it| it.unreached));
        match ending {
            Ending::Short(reason) => report.fall_short(reason),
            Ending::Complete | Ending::KeptUp => report.complete = true,
        }

        let (writer, now) = (&mut self.ledger.writer, self.deadline.now());
        if writer.counts.reindex.is_none() {
            let missing = writer.kept_but_not_received(|key| held.contains(key), now);
            if ending.shows_that_letters_left(missing, depth.saturating_sub(held.count())) {
                report.left = writer.note_gone(|key, _| !held.contains(key), now);
            }
            if ending == Ending::Complete {
                writer.counts.last_complete_sweep_at = Some(now);
            }
        }
        // Letters that have just arrived must not make the queue look unchanged.
        writer.counts.needs_sweep = ending == Ending::KeptUp && mode == Mode::Keep;
        writer.counts.last_sweep = Some(LastSweep { finished_at: now, mode, depth, shortfall });
    }

    fn shortfall(&self, reason: Reason) -> Shortfall {
        let saved = &self.committer.saved;
        let is_stored = !self.committer.has_uncommitted_changes()
            && self.intake.as_ref().is_some_and(|intake| intake.archiving.is_flushed());
        let (unreached, archived_before) = if !is_stored {
            let depth = self.intake.as_ref().map_or(0, |intake| intake.depth.total());
            (depth, saved.incidents.values().map(|incident| incident.kept).sum())
        } else if reason == Reason::FifoGroupBlocked {
            // A group's first letters are always within reach, so ours that did not show have left.
            (self.unreached(Ending::Short(reason)), 0)
        } else {
            let not_received = self
                .ledger
                .writer
                .kept_but_not_received(|key| self.holds(key), self.deadline.now());
            (self.unreached(Ending::Short(reason)), not_received)
        };
        Shortfall {
            reason,
            unreached,
            not_archived: unreached.saturating_sub(archived_before),
            sweeps: saved.shortfall().map_or(0, |last| last.sweeps).saturating_add(1),
        }
    }
}
