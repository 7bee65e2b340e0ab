//! An invocation's alarms first, and then the notices of each nudged queue.

use std::collections::BTreeSet;

use dlo_lambda::{Failure, Task, metrics};
use dlo_model::{QueueName, event::Event};
use tracing::warn;

use super::Announcer;
use crate::{Report, Undelivered, error::Error};

impl Announcer<'_> {
    pub async fn run(
        mut self,
        tasks: &[Task],
        queues: &BTreeSet<QueueName>,
    ) -> Result<Report, Failure> {
        for task in tasks {
            let Err(error) = self.pass_on(&task.event).await else { continue };
            let reason = error.reason.clone();
            self.note_failure(None, &error.into());
            // No ledger remembers an alarm, so whoever brought it must bring it again.
            if task.message_id.is_none() {
                return Err(Failure::NotDelivered(reason));
            }
            self.report.retries.add(task);
        }
        for queue in queues {
            if let Err(error) = self.announce(queue).await {
                self.note_failure(Some(queue), &error);
            }
        }
        if tasks.iter().any(|task| matches!(task.event, Event::Everything | Event::Schedule)) {
            for route in self.routes.all() {
                if let Err(error) = self.keep_alive(route).await {
                    self.note_failure(None, &error);
                }
            }
        }
        Ok(self.report)
    }

    fn note_failure(&mut self, queue: Option<&QueueName>, error: &Error) {
        warn!(queue = queue.map(QueueName::as_str), %error, "a message is still due");
        if !error.is_another_run() {
            metrics::failed_delivery(self.context.deadline);
        }
        self.report.errors.push(Undelivered { queue: queue.cloned(), error: error.to_string() });
    }
}
