//! Telling the other two functions that a ledger has something for them.

use std::time::Duration;

use dlo_lambda::metrics;
use dlo_model::{
    Moment, QueueRef,
    ledger::plan::{self, chat::TICKET_WAIT},
    ledger::{Counts, Ledger},
};
use dlo_runtime::Deadline;
use dlo_sweep::Sweeper;
use jiff::{SignedDuration, Timestamp};
use tracing::warn;

pub struct Targets {
    pub tickets: Option<QueueRef>,
    pub chat: Option<QueueRef>,
}

impl Targets {
    /// A nudge that fails is made up for by the next sweep, which nudges while anything is due.
    pub async fn nudge(&self, sweeper: &Sweeper, counts: Counts, deadline: &Deadline) {
        let has_nothing_to_say = !counts.has_incidents() && counts.shortfall().is_none();
        if has_nothing_to_say || (self.tickets.is_none() && self.chat.is_none()) {
            return;
        }
        let queue = counts.queue_arn.name().clone();
        let delays = match sweeper.store.ledger_without_text(counts).await {
            Ok(ledger) => self.delays(&ledger, deadline.now()),
            Err(error) => {
                warn!(%queue, %error, "could not tell what is due, so nudged regardless");
                [Some(Duration::ZERO); 2]
            }
        };
        for (target, delay) in [&self.tickets, &self.chat].into_iter().zip(delays) {
            if let Some((target, delay)) = target.as_ref().zip(delay)
                && let Err(error) = sweeper.queues.nudge(target, &queue, delay).await
            {
                metrics::failed_delivery(deadline);
                warn!(%queue, %error, "could not nudge `{}`", target.name());
            }
        }
    }

    /// How long until something is due for tickets, and for chat.
    fn delays(&self, ledger: &Ledger, now: Timestamp) -> [Option<Duration>; 2] {
        let tickets = (!plan::ticket::due(ledger, now).is_empty()).then_some(Duration::ZERO);
        let is_due = |at| !plan::chat::due(ledger, self.tickets.is_some(), at).is_empty();
        // The later nudge is what announces an incident when `open-ticket` never reports back.
        let chat =
            [SignedDuration::ZERO, TICKET_WAIT].into_iter().find(|wait| is_due(now.plus(*wait)));
        [tickets, chat.map(SignedDuration::unsigned_abs)]
    }
}
