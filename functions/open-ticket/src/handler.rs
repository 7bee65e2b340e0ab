//! One invocation: the tickets of each nudged queue, in turn.

use std::time::Duration;

use dlo_lambda::{Failure, Task, metrics, nudged};
use dlo_model::{QueueName, wording::Renderer};
use dlo_outbound::Checkup;
use dlo_queue::Queues;
use dlo_runtime::Deadline;
use dlo_store::Store;
use dlo_trackers::{Tracker, check_projects};
use jiff::Timestamp;
use tracing::{info, warn};

use crate::{Config, Done, Error, QueueReport, Report};

pub struct TicketHandler {
    pub config: Config,
    pub store: Store,
    pub queues: Queues,
    pub tracker: Option<Box<dyn Tracker>>,
}

impl TicketHandler {
    pub async fn handle(&self, tasks: Vec<Task>, deadline: Deadline) -> Result<Report, Failure> {
        let mut report = Report::default();
        let Some(tracker) = self.tracker.as_deref() else { return Ok(report) };
        for queue in nudged(&tasks, &self.config.watched, self.store.queues()).await? {
            let mut done = Vec::new();
            let error = self.reconcile(tracker, &queue, &deadline, &mut done).await.err();
            for Done { incident, action, ticket } in &done {
                info!(%queue, %incident, ticket, "{action}");
            }
            if let Some(error) = &error {
                warn!(%queue, %error, "tickets are still due");
                if !matches!(error, Error::Store(error) if error.is_another_run()) {
                    metrics::failed_delivery(&deadline);
                }
                report.retries.add_nudges(&tasks, &queue);
            }
            if !done.is_empty() || error.is_some() {
                self.nudge_chat(&queue, &deadline).await;
            }
            report.queues.push(QueueReport { queue, done, error: error.map(|it| it.to_string()) });
        }
        Ok(report)
    }

    pub async fn check(&self, deadline: Deadline) -> Vec<Checkup> {
        let Some((tracker, config)) = self.tracker.as_deref().zip(self.config.tracker.as_ref())
        else {
            return Vec::new();
        };
        check_projects(tracker, &config.projects(), &deadline).await
    }

    pub(crate) fn renderer(&self, now: Timestamp) -> Renderer<'_> {
        Renderer { masker: &self.config.masker, bucket: self.store.bucket(), now }
    }

    /// If this fails, the sweep's own nudge reaches chat within two minutes.
    async fn nudge_chat(&self, queue: &QueueName, deadline: &Deadline) {
        if let Some(chat) = &self.config.chat_queue
            && let Ok(Err(error)) =
                deadline.limit(self.queues.nudge(chat, queue, Duration::ZERO)).await
        {
            warn!(%queue, %error, "could not nudge chat");
        }
    }
}
