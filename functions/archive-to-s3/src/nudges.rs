//! Telling the other two functions that a ledger has something for them.

use std::time::Duration;

use dlo_lambda::metrics;
use dlo_model::{
    Moment, QueueRef,
    ledger::plan::{self, chat::TICKET_WAIT},
    ledger::{Alerts, Counts, Details, Ledger, Notifiers},
};
use dlo_runtime::Deadline;
use dlo_store::{Store, StoreError};
use dlo_sweep::Sweeper;
use jiff::{SignedDuration, Timestamp};
use tracing::warn;

pub struct Targets {
    pub tickets: Option<QueueRef>,
    pub chat: Option<QueueRef>,
}

/// What has just happened to the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Written,
    /// The sweep was skipped, and only makes up for a nudge that was lost.
    Unchanged,
}

impl Targets {
    /// A nudge that fails is made up for by the next sweep, which nudges while anything is due.
    pub async fn nudge(
        &self,
        sweeper: &Sweeper,
        counts: Counts,
        occasion: Occasion,
        deadline: &Deadline,
    ) {
        let has_news = counts.has_incidents()
            || counts.shortfall().is_some()
            || !counts.profile.problems.is_empty();
        if !has_news || (self.tickets.is_none() && self.chat.is_none()) {
            return;
        }
        let queue = counts.queue_arn.name().clone();
        let delays = match read_what_was_told(&sweeper.store, counts, occasion).await {
            Ok((ledger, alerts)) => self.delays(&ledger, alerts.as_ref(), deadline.now()),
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

    /// How long until something is due for tickets, and for chat or the pager.
    fn delays(
        &self,
        ledger: &Ledger,
        alerts: Option<&Alerts>,
        now: Timestamp,
    ) -> [Option<Duration>; 2] {
        let tickets = (!plan::ticket::due(ledger, now).is_empty()).then_some(Duration::ZERO);
        let (has_tracker, has_chat) = (self.tickets.is_some(), has_chat(&ledger.counts));
        let is_due = |at| {
            (has_chat && !plan::chat::due(ledger, has_tracker, at).is_empty())
                || alerts.is_some_and(|it| !plan::page::due(ledger, it, has_tracker, at).is_empty())
        };
        // The later nudge is what announces an incident when `open-ticket` never reports back.
        let chat =
            [SignedDuration::ZERO, TICKET_WAIT].into_iter().find(|wait| is_due(now.plus(*wait)));
        [tickets, chat.map(SignedDuration::unsigned_abs)]
    }
}

/// The ledger without its text, and its alerts if they are worth a request.
///
/// A page is due when a message is, and one nudge serves both. So a sweep that is skipped reads
/// chat's document or else the pager's, and paging makes it no dearer.
async fn read_what_was_told(
    store: &Store,
    counts: Counts,
    occasion: Occasion,
) -> Result<(Ledger, Option<Alerts>), StoreError> {
    let queue = counts.queue_arn.name().clone();
    let alerts = async { Ok(Some(store.read(&queue).await?.into_body().unwrap_or_default())) };
    if !has_chat(&counts) {
        let (tickets, alerts) = tokio::try_join!(store.read(&queue), alerts)?;
        let tickets = tickets.into_body().unwrap_or_default();
        return Ok((Ledger { tickets, ..Ledger::new(counts, Details::default()) }, alerts));
    }
    if counts.profile.has_pager() && occasion == Occasion::Written {
        return tokio::try_join!(store.ledger_without_text(counts), alerts);
    }
    Ok((store.ledger_without_text(counts).await?, None))
}

fn has_chat(counts: &Counts) -> bool {
    counts.profile.notifiers != Notifiers::Pager
}
