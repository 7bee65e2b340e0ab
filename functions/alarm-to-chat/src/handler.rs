//! One invocation: its alarms first, and then the notices of each nudged queue.

use dlo_lambda::{Failure, Task, metrics, nudged};
use dlo_model::{event::Event, wording::Renderer};
use dlo_runtime::Deadline;
use dlo_store::Store;
use tracing::{info, warn};

use crate::{Config, Report, Undelivered, error::Error, services::Routes};

pub struct ChatHandler {
    pub config: Config,
    pub store: Store,
    pub routes: Option<Routes>,
}

impl ChatHandler {
    pub async fn handle(&self, tasks: Vec<Task>, deadline: Deadline) -> Result<Report, Failure> {
        let mut report = Report::default();
        let Some(routes) = &self.routes else { return Ok(report) };

        for task in &tasks {
            let (service, document) = match &task.event {
                Event::Alarm(alarm) => self.describe(routes, alarm, &deadline).await,
                Event::Text { subject, body } => (
                    routes.default.as_ref(),
                    self.renderer(&deadline).text(subject.as_deref(), body),
                ),
                Event::Everything | Event::Schedule | Event::Nudge(_) => continue,
            };
            match service.post(&document, None, &deadline).await {
                Ok(_) => report.posted += 1,
                // No ledger remembers an alarm, so whoever brought it must bring it again.
                Err(error) if task.message_id.is_none() => {
                    metrics::failed_delivery(&deadline);
                    return Err(Failure::NotDelivered(error.reason));
                }
                Err(error) => {
                    warn!(%error, "an alarm was not posted, and will be tried again");
                    metrics::failed_delivery(&deadline);
                    report.retries.add(task);
                    report.errors.push(Undelivered { queue: None, error: error.reason });
                }
            }
        }

        for queue in nudged(&tasks, &self.config.watched, self.store.queues()).await? {
            if let Err(error) = self.announce(routes, &queue, &deadline, &mut report.posted).await {
                warn!(%queue, %error, "notices are still due");
                if !matches!(&error, Error::Store(error) if error.is_another_run()) {
                    metrics::failed_delivery(&deadline);
                }
                report.retries.add_nudges(&tasks, &queue);
                report.errors.push(Undelivered { queue: Some(queue), error: error.to_string() });
            }
        }
        info!(posted = report.posted, "done");
        Ok(report)
    }

    pub(crate) fn renderer(&self, deadline: &Deadline) -> Renderer<'_> {
        Renderer { masker: &self.config.masker, bucket: self.store.bucket(), now: deadline.now() }
    }
}
