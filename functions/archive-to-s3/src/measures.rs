//! The metrics and the log line that come of a sweep.

use std::time::Duration;

use dlo_lambda::metrics::{self, Metric};
use dlo_model::ledger::{Counts, Incident, Reason};
use dlo_runtime::Deadline;
use dlo_sweep::Report;
use tracing::{info, warn};

/// A holder that has kept sweeps out for this long is stuck, and letters go unarchived.
const LOCKED_TOO_LONG: Duration = Duration::from_mins(15);

pub fn log(report: &Report) {
    let Report { queue, seen, new, deleted, left, complete, detail, ignored_tags, .. } = report;
    match detail {
        Some(detail) if report.skipped.is_none() => {
            warn!(%queue, seen, new, deleted, left, complete, "{detail}")
        }
        None if report.skipped.is_none() => {
            info!(%queue, seen, new, deleted, left, complete, "swept")
        }
        _ => {}
    }
    for problem in ignored_tags {
        warn!(%queue, "ignored a tag: {problem}");
    }
}

/// What one invocation did and saw, published once.
#[derive(Default)]
pub struct Measures {
    open: u64,
    actionable: u64,
    oldest_seconds: u64,
}

impl Measures {
    pub fn add(&mut self, counts: &Counts, deadline: &Deadline) {
        let open = counts.open_letters();
        let now = deadline.now();
        if open > 0 {
            metrics::publish(
                Some(counts.queue_arn.name()),
                &[(Metric::OpenLetters, open)],
                deadline,
            );
        }
        let actionable = counts.incidents.values().filter(|it| counts.is_actionable(it, now));
        self.actionable += actionable.clone().map(Incident::open).sum::<u64>();
        // Someone has looked at a muted incident, so it is not stalled.
        let unmuted = actionable.filter(|it| it.mute_at(now).is_none());
        let oldest = unmuted.filter_map(Incident::oldest_open_sent_at).min();
        let age = oldest.and_then(|at| now.duration_since(at).as_secs().try_into().ok());
        self.open += open;
        self.oldest_seconds = self.oldest_seconds.max(age.unwrap_or(0));
    }

    pub fn publish(&self, invocation: &crate::report::Report, deadline: &Deadline) {
        let reports = &invocation.queues;
        let could_not_list = invocation.error.is_some();
        // Only a person can mend a setting, and this metric's alarm is what reaches one.
        let is_misconfigured = !invocation.ignored_settings.is_empty();
        let count = |test: fn(&Report) -> bool| reports.iter().filter(|it| test(it)).count() as u64;
        let failed = count(has_failed);
        let finished = if reports.is_empty() {
            // A stack with nothing to watch yet is alive too.
            u64::from(!could_not_list)
        } else {
            count(|it| !has_failed(it) && it.reason != Some(Reason::AnotherSweep))
        };
        let mut values = vec![
            (Metric::LettersArchived, reports.iter().map(|it| it.new).sum()),
            (Metric::OpenLetters, self.open),
            (Metric::OldestLetterAge, self.oldest_seconds),
            (Metric::FinishedSweeps, finished),
            (
                Metric::IncompleteSweeps,
                count(|it| it.reason.is_some_and(|it| it != Reason::AnotherSweep)),
            ),
            (Metric::FailedSweeps, failed + u64::from(could_not_list || is_misconfigured)),
        ];
        values
            .extend((self.actionable > 0).then_some((Metric::ActionableLetters, self.actionable)));
        metrics::publish(None, &values, deadline);
    }
}

fn has_failed(report: &Report) -> bool {
    report.reason.is_some_and(Reason::is_failure)
        || report.locked_for.is_some_and(|time| time > LOCKED_TOO_LONG)
}
