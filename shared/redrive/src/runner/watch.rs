//! Watching a wave that has been sent, until the evidence says how it went.

use std::time::Duration;

use dlo_model::{Depth, ledger::ActionKind};
use tokio::time::{Instant, sleep};

use super::{
    lookout::{Lookout, Sighting},
    state::Runner,
    wave::{COUNTS_LAG, Evidence, Uptake, Verdict, judge},
};
use crate::{RedriveError, Update};

const TICK: Duration = Duration::from_secs(1);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const REPORT_INTERVAL: Duration = Duration::from_mins(1);

impl Runner<'_> {
    /// Nothing, if the job was interrupted or cancelled meanwhile.
    pub async fn watch_wave(&mut self, wait: Duration) -> Result<Option<Verdict>, RedriveError> {
        let (passed, id) = (self.stored.job.waves_passed, self.stored.id);
        self.is_all_processed = false;
        if !self.plan.can_see_returns() {
            return Ok(Some(Verdict::Inconclusive(if self.plan.has_queue {
                "the destination does not dead-letter into this queue, so a failure cannot be seen from here"
            } else {
                "the dead-letter queue has been deleted, so a failure cannot be seen from here"
            })));
        }
        if self.stored.job.waves_sent <= passed {
            self.stored.record(self.locker, self.plan, ActionKind::WatchWave(passed + 1)).await?;
        }
        let letters = self.stored.job.letters_in_wave();
        let at_most = wait.saturating_sub(self.since_last_send());
        let ends_early = wait > COUNTS_LAG && self.routes.queues().next().is_some();
        self.locker.notify(Update::Watching {
            job: id,
            wave: passed + 1,
            letters,
            at_most,
            ends_early,
        });

        let max_returns = self.request.redrive().map_or(0, |options| options.pace.max_returns);
        let mut evidence = Evidence {
            tolerated: if passed == 0 { 0 } else { max_returns },
            ..Evidence::default()
        };
        let mut lookout = Lookout::new(self.locker, self.plan, id);
        let (mut search_log_at, mut report_at) =
            (Some(Instant::now() + LOG_INTERVAL), Instant::now() + REPORT_INTERVAL);
        loop {
            self.catch_up().await?;
            if self.stored.job.waves_passed > passed {
                return Ok(Some(Verdict::Passed));
            }
            if self.is_told_to_stop() {
                return Ok(None);
            }
            let elapsed = self.since_last_send();
            // An earlier count could be from before the wave. A short wait has no later one.
            let is_counted = elapsed >= if wait >= COUNTS_LAG { COUNTS_LAG } else { wait / 2 };
            let backlog = if is_counted { self.routes.backlog().await? } else { None };
            if is_counted {
                evidence.uptake =
                    uptake(backlog, letters, elapsed).max(evidence.uptake.min(Uptake::Taken));
            }
            evidence.is_wait_over = elapsed >= wait;
            if search_log_at.is_some_and(|at| Instant::now() >= at) {
                let logged = self.errors_logged().await;
                evidence.errors_logged = logged.unwrap_or(0);
                search_log_at = logged.map(|_| Instant::now() + LOG_INTERVAL);
            }
            // No verdict rests on an old look.
            let is_decisive = judge(&evidence).is_some();
            let sighting = if is_decisive {
                Some(lookout.look().await?)
            } else {
                lookout.look_if_due().await?
            };
            if let Some(sighting) = sighting {
                self.weigh(&sighting, &mut evidence);
            }
            if let Some(verdict) = judge(&evidence) {
                self.is_all_processed = evidence.uptake == Uptake::Finished;
                return Ok(Some(verdict));
            }
            if Instant::now() >= report_at {
                self.locker
                    .notify(Update::StillWatching { left: wait.saturating_sub(elapsed), backlog });
                report_at += REPORT_INTERVAL;
            }
            sleep(TICK).await;
        }
    }

    fn since_last_send(&self) -> Duration {
        let now = self.locker.deadline.now();
        let last = self.stored.job.last_handled_at.unwrap_or(now);
        now.duration_since(last).try_into().unwrap_or_default()
    }

    fn weigh(&mut self, sighting: &Sighting, evidence: &mut Evidence) {
        self.note_returns(sighting.returned);
        evidence.returned = self.stored.job.returned;
        let (job, reach) = (&self.stored.job, self.plan.reach);
        let deleted = job.handled.saturating_sub(job.letters.saturating_sub(reach.in_queue));
        let expected = reach.depth.saturating_sub(deleted);
        evidence.hidden_arrivals = sighting.old_or_unread.unwrap_or(0).saturating_sub(expected);
    }

    /// Nothing, if no log can be read.
    async fn errors_logged(&mut self) -> Option<u64> {
        let (logs, copies) = (self.locker.logs.as_ref()?, &*self.copies.make_contiguous());
        let mut errors = None;
        for queue in self.routes.queues().filter(|_| !copies.is_empty()) {
            let searching = self.locker.deadline.at_most(LOG_INTERVAL);
            errors = errors
                .max(logs.count_failures(queue, &self.stored.profile, copies, searching).await);
        }
        errors
    }
}

/// `backlog` is nothing for a destination that took each letter as it was sent.
fn uptake(backlog: Option<Depth>, letters: u64, elapsed: Duration) -> Uptake {
    match backlog {
        Some(depth) if depth.total() == 0 && elapsed >= COUNTS_LAG => Uptake::Finished,
        Some(depth) if depth.visible + depth.delayed >= letters => Uptake::NotSeen,
        _ => Uptake::Taken,
    }
}
