//! One invocation: which queues it sweeps, and which it hands out.

use std::{collections::BTreeSet, time::Duration};

use dlo_lambda::{Failure, Task};
use dlo_logs::Logs;
use dlo_model::{QueueRef, alarm::State, event::Event, ledger::Reason};
use dlo_queue::Queues;
use dlo_runtime::Deadline;
use dlo_store::Store;
use dlo_sweep::{LogAccess, Progress, Searcher, Sweeper, Swept, Urgency};
use futures::{StreamExt, stream};
use tracing::warn;

use crate::{
    Config, Report,
    measures::{self, Measures},
    nudges::Occasion,
    turn::Turn,
    upkeep::Upkeep,
    watchlist::QUEUES_AT_ONCE,
};

/// Among many queues, each that needs a pass gets at least this long.
const SHORTEST_SHARE: Duration = Duration::from_secs(20);
const GLANCE_TIME: Duration = Duration::from_secs(10);
/// Whoever sends `{}` wants a report, so a few queues are swept on the spot.
const SWEPT_HERE_WHEN_ASKED: usize = 8;

pub struct Archiver {
    sweeper: Sweeper,
    config: Config,
    upkeep: Upkeep,
}

impl Archiver {
    pub fn new(queues: Queues, store: Store, logs: Logs, config: Config) -> Self {
        let reads_logs = !config.log_groups.allowed.is_empty();
        let searcher = Searcher::Stack(config.log_groups.clone());
        Self {
            sweeper: Sweeper {
                queues,
                store,
                policy: config.policy.clone(),
                progress: Progress::default(),
                logs: reads_logs.then_some(LogAccess { logs, searcher }),
            },
            config,
            upkeep: Upkeep::default(),
        }
    }

    pub async fn handle(&self, tasks: Vec<Task>, deadline: Deadline) -> Result<Report, Failure> {
        let mut report = Report::default();
        let mut measures = Measures::default();
        report.ignored_settings.clone_from(&self.config.ignored_settings);
        for problem in &report.ignored_settings {
            warn!("ignored a setting: {problem}");
        }
        let has = |event: Event| tasks.iter().any(|task| task.event == event);
        let is_for_all = has(Event::Everything) || has(Event::Schedule);
        let wanted = if is_for_all {
            let (mut all, failure) = self.config.watchlist.all(&self.sweeper.queues).await;
            report.error = failure
                .inspect(|error| warn!(%error, "some queues may be missed"))
                .map(|it| it.to_string());
            if !has(Event::Everything) {
                all = self.glance(all, &mut report, &mut measures, &deadline).await;
            }
            let most_here = if has(Event::Everything) { SWEPT_HERE_WHEN_ASKED } else { 1 };
            if all.len() > most_here { self.hand_out(all, &mut report).await } else { all }
        } else {
            self.named(&tasks).await
        };

        for (done, queue) in wanted.iter().enumerate() {
            // A flooded queue must leave time for those after it.
            let waiting = u32::try_from(wanted.len() - done).unwrap_or(u32::MAX);
            let share = deadline.at_most((deadline.remaining() / waiting).max(SHORTEST_SHARE));
            let swept = self.turn().take(queue, &share).await;
            self.note(swept, &mut report, &mut measures, &deadline).await;
        }
        if is_for_all || !wanted.is_empty() {
            measures.publish(&report, &deadline);
        }
        if has(Event::Everything) || (is_for_all && self.upkeep.is_due(deadline.now())) {
            let mut swept: BTreeSet<_> =
                wanted.iter().map(QueueRef::name).chain(&report.handed_out).collect();
            // A sweep that did not find its queue has not looked after the ledger.
            for missing in report.queues.iter().filter(|it| it.reason == Some(Reason::QueueMissing))
            {
                swept.remove(&missing.queue);
            }
            let reported = report.queues.iter().map(|one| &one.queue);
            let watched = reported.chain(&report.handed_out).cloned().collect();
            self.upkeep.run(&self.sweeper, &self.config.targets, &watched, &swept, &deadline).await;
        }
        Ok(report)
    }

    fn turn(&self) -> Turn<'_> {
        Turn { sweeper: &self.sweeper, config: &self.config }
    }

    async fn named(&self, tasks: &[Task]) -> Vec<QueueRef> {
        let names = tasks.iter().flat_map(|task| match &task.event {
            Event::Alarm(alarm) if alarm.state == State::Alarm => alarm.depth_of().collect(),
            Event::Nudge(queue) => vec![queue.clone()],
            // The topic carries other alarms and text, for chat.
            _ => Vec::new(),
        });
        let mut watched = Vec::new();
        for name in names.collect::<BTreeSet<_>>() {
            watched.extend(self.config.watchlist.find(&name, &self.sweeper.queues).await);
        }
        watched
    }

    /// Reports on the queues that need no pass, and returns the others.
    async fn glance(
        &self,
        queues: Vec<QueueRef>,
        report: &mut Report,
        measures: &mut Measures,
        deadline: &Deadline,
    ) -> Vec<QueueRef> {
        let glance =
            |queue: QueueRef| async move {
                let glancing = deadline.at_most(GLANCE_TIME);
                let swept = self.sweeper.sweep(&queue, Urgency::Glance, &glancing).await;
                if let Some(counts) = swept.counts.as_ref().filter(|it| {
                    swept.report.skipped.is_some() && it.may_owe_notices(deadline.now())
                }) {
                    self.turn().nudge(counts.clone(), Occasion::Unchanged, &glancing).await;
                }
                (queue, swept)
            };
        let mut glances = stream::iter(queues).map(glance).buffered(QUEUES_AT_ONCE);
        let mut wanted = Vec::new();
        while let Some((queue, swept)) = glances.next().await {
            if swept.report.skipped.is_some()
                || swept.report.reason.is_some_and(|it| it != Reason::OutOfTime)
            {
                self.note(swept, report, measures, deadline).await;
            } else {
                wanted.push(queue);
            }
        }
        wanted
    }

    /// Returns those that could not be handed out.
    async fn hand_out(&self, queues: Vec<QueueRef>, report: &mut Report) -> Vec<QueueRef> {
        let Some(target) = &self.config.sweep_queue else { return queues };
        let send = |queue: QueueRef| async move {
            (self.sweeper.queues.nudge(target, queue.name(), Duration::ZERO).await, queue)
        };
        let mut sends = stream::iter(queues).map(send).buffered(QUEUES_AT_ONCE);
        let mut left = Vec::new();
        while let Some((sent, queue)) = sends.next().await {
            match sent {
                Ok(()) => report.handed_out.push(queue.name().clone()),
                Err(error) => {
                    warn!(queue = %queue.name(), %error, "could not hand it out, so it is swept here");
                    left.push(queue);
                }
            }
        }
        left
    }

    async fn note(
        &self,
        Swept { report: one, counts }: Swept,
        report: &mut Report,
        measures: &mut Measures,
        deadline: &Deadline,
    ) {
        let watchlist = &self.config.watchlist;
        let is_stray = match one.reason {
            // A pattern such as `orders*` finds the source queue too.
            Some(Reason::LooksLikeSource) => {
                !watchlist.was_asked_for(&one.queue, &self.sweeper.queues).await
            }
            // SQS goes on listing a deleted queue for a minute.
            Some(Reason::QueueMissing) => !watchlist.lists(&one.queue),
            _ => false,
        };
        if is_stray {
            return;
        }
        measures::log(&one);
        if let Some(counts) = &counts {
            measures.add(counts, deadline);
        }
        report.queues.push(one);
    }
}
