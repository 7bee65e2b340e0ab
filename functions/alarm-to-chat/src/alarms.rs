//! An alarm, with the incidents behind it when it watches a dead-letter queue.

use std::time::Duration;

use dlo_model::{alarm::Alarm, document::Document, wording::Backlog};
use dlo_runtime::Deadline;
use dlo_store::open_incidents;
use tracing::warn;

use crate::{
    ChatHandler,
    services::{Routes, Service},
};

/// An outage of S3 must not hold an alarm up.
const LEDGER_WAIT: Duration = Duration::from_secs(3);

impl ChatHandler {
    /// What to say, and where: a queue's alarm goes where its incidents do.
    pub(crate) async fn describe<'r>(
        &self,
        routes: &'r Routes,
        alarm: &Alarm,
        deadline: &Deadline,
    ) -> (&'r dyn Service, Document) {
        let backlog = self.backlog(alarm, deadline).await;
        let service = match &backlog {
            Backlog::Known(ledger) => routes.of(&ledger.counts.profile),
            Backlog::None | Backlog::Unreadable => routes.default.as_ref(),
        };
        (service, self.renderer(deadline).alarm(alarm, &backlog))
    }

    async fn backlog(&self, alarm: &Alarm, deadline: &Deadline) -> Backlog {
        let Some(queue) = alarm.depth_of().next() else { return Backlog::None };
        let reading = deadline.at_most(LEDGER_WAIT.min(deadline.remaining() / 3));
        match reading
            .limit(self.store.ledger(&queue, open_incidents))
            .await
            .unwrap_or_else(|late| Err(late.into()))
        {
            Ok(Some(ledger)) if alarm.could_watch(&ledger.counts.queue_arn) => {
                Backlog::Known(ledger.into())
            }
            Ok(_) => Backlog::None,
            Err(error) => {
                warn!(%queue, %error, "posting the alarm without its incidents");
                Backlog::Unreadable
            }
        }
    }
}
