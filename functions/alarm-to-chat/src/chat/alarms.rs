//! An alarm, with the incidents behind it when it watches a dead-letter queue.

use std::time::Duration;

use dlo_channels::chat::Message;
use dlo_model::{alarm::Alarm, event::Event, ledger::plan, wording::Backlog};
use dlo_outbound::SendError;
use dlo_store::open_incidents;
use tracing::warn;

use super::Announcer;
use crate::context::Context;

/// An outage of S3 must not hold an alarm up.
const LEDGER_WAIT: Duration = Duration::from_secs(3);

impl Announcer<'_> {
    /// Posts an alarm or other text. A queue's alarm goes where its incidents do.
    pub(super) async fn pass_on(&mut self, event: &Event) -> Result<(), SendError> {
        let (routes, renderer) = (self.routes, self.context.renderer());
        let (route, document) = match event {
            Event::Alarm(alarm) => {
                let backlog = self.backlog(alarm).await;
                let counts = backlog.counts();
                if !plan::alarm::is_news(alarm, counts, self.context.deadline.now()) {
                    return Ok(());
                }
                let route = counts.map_or(routes.of_stack(), |it| routes.of_queue(&it.profile));
                (route, renderer.alarm(alarm, &backlog))
            }
            Event::Text { subject, body } => {
                (routes.of_stack(), renderer.text(subject.as_deref(), body))
            }
            Event::Everything | Event::Schedule | Event::Nudge(_) => return Ok(()),
        };
        self.post(route, Message::new(&document), self.context.deadline).await.map(drop)
    }

    async fn backlog(&self, alarm: &Alarm) -> Backlog {
        let Context { store, deadline, .. } = self.context;
        let Some(queue) = alarm.depth_of().next() else { return Backlog::None };
        let reading = deadline.at_most(LEDGER_WAIT.min(deadline.remaining() / 3));
        match reading
            .limit(store.ledger(&queue, open_incidents))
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
