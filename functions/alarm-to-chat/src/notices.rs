//! Posting the notices that a ledger says are due.
//!
//! Each post is recorded after it is made, so a crash between the two repeats it and never drops it.

use std::time::Duration;

use dlo_model::{
    QueueName,
    ledger::plan::chat::{self as plan, Change, Notice},
    ledger::{Ledger, News},
};
use dlo_runtime::Deadline;
use dlo_store::{StoreError, no_incidents};
use jiff::Timestamp;

use crate::{
    ChatHandler,
    error::Error,
    services::{Routes, Thread},
};

/// Kept back from the chat service, for recording what was posted.
const RECORDING_TIME: Duration = Duration::from_secs(3);

impl ChatHandler {
    pub(crate) async fn announce(
        &self,
        routes: &Routes,
        queue: &QueueName,
        deadline: &Deadline,
        posted: &mut u64,
    ) -> Result<(), Error> {
        let due = |ledger: &Ledger| plan::due(ledger, self.config.has_tracker, deadline.now());
        let work = async {
            let stale = self.store.ledger(queue, no_incidents).await?;
            if stale.is_none_or(|ledger| due(&ledger).is_empty()) {
                return Ok(());
            }
            let (lease, chat) = self.store.wait_for_lease(queue, deadline).await?;
            // Read again under the lease, or old counts would be compared with newer notices.
            let now = deadline.now();
            let notices = |ledger: &Ledger| plan::due(ledger, self.config.has_tracker, now);
            let mentioned =
                |ledger: &Ledger| notices(ledger).iter().flat_map(Notice::incidents).collect();
            let mut ledger = match self.store.ledger(queue, mentioned).await {
                Ok(Some(ledger)) => Ledger { chat, ..ledger },
                unread => {
                    lease.release(&chat).await?;
                    return Ok(unread.map(drop)?);
                }
            };
            let posting = deadline.leaving(RECORDING_TIME.min(deadline.remaining() / 5));

            let mut outcome = Ok(());
            for notice in notices(&ledger) {
                match self.post(routes, &ledger, &notice, &posting, posted).await {
                    Ok((thread, at)) => plan::record(&mut ledger, &notice, thread, at),
                    Err(error) => {
                        outcome = Err(error);
                        break;
                    }
                }
                lease.save(&ledger.chat).await?;
            }
            lease.release(&ledger.chat).await?;
            outcome
        };
        deadline.limit(work).await.map_err(StoreError::from)?
    }

    /// Returns the thread that it started, and when it went out.
    async fn post(
        &self,
        routes: &Routes,
        ledger: &Ledger,
        notice: &Notice,
        deadline: &Deadline,
        posted: &mut u64,
    ) -> Result<(Option<String>, Timestamp), Error> {
        let renderer = self.renderer(deadline);
        let (document, thread) = match notice {
            Notice::Digest => return Ok((None, self.digest(routes, deadline, posted).await?)),
            Notice::Shortfall => (renderer.shortfall_notice(ledger), None),
            Notice::Summary(changes) => (renderer.summary(ledger, changes), None),
            Notice::About(id, change) => {
                let Some(view) = renderer.incident_view(ledger, *id) else {
                    return Ok((None, deadline.now()));
                };
                let first = ledger.chat.incidents.get(id).and_then(|state| state.thread.as_deref());
                (
                    view.notice(change),
                    first
                        .filter(|_| *change != Change::New)
                        .map(|id| Thread { id, is_urgent: is_urgent(change) }),
                )
            }
        };
        let thread = routes.of(&ledger.counts.profile).post(&document, thread, deadline).await?;
        *posted += 1;
        Ok((thread, deadline.now()))
    }
}

fn is_urgent(change: &Change) -> bool {
    match change {
        Change::New | Change::Ticketed => false,
        Change::Back | Change::Surged { .. } => true,
        Change::News(news) => {
            news.iter().any(|it| matches!(it, News::Grew { .. } | News::Expiring | News::Aging))
        }
    }
}
