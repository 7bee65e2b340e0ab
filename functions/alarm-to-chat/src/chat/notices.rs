//! Posting the notices that a ledger says are due.
//!
//! Each post is recorded after it is made, so a crash between the two repeats it and never drops it.

use dlo_channels::chat::{Message, Thread};
use dlo_model::{
    QueueName,
    ledger::plan::chat::{self as plan, Change, Notice},
    ledger::{Chat, Ledger, News},
};
use dlo_runtime::Deadline;
use dlo_store::{Lease, StoreError, no_incidents};
use jiff::Timestamp;

use super::Announcer;
use crate::{context::Context, error::Error};

impl Announcer<'_> {
    pub(super) async fn announce(&mut self, queue: &QueueName) -> Result<(), Error> {
        let Context { config, store, deadline } = self.context;
        let work = async {
            let stale =
                store.ledger(queue, no_incidents).await?.map(|it| self.with_usable_rules(it));
            if stale.is_none_or(|it| plan::due(&it, config.has_tracker, deadline.now()).is_empty())
            {
                return Ok(());
            }
            let (lease, chat) = store.wait_for_lease(queue, deadline).await?;
            // Read again under the lease, or old counts would be compared with newer notices.
            let now = deadline.now();
            let notices = |ledger: &Ledger| plan::due(ledger, config.has_tracker, now);
            let mentioned =
                |ledger: &Ledger| notices(ledger).iter().flat_map(Notice::incidents).collect();
            let mut ledger = match store.ledger(queue, mentioned).await {
                Ok(Some(ledger)) => self.with_usable_rules(Ledger { chat, ..ledger }),
                unread => {
                    lease.release(&chat).await?;
                    return Ok(unread.map(drop)?);
                }
            };
            let outcome = self.post_all(&notices(&ledger), &mut ledger, &lease).await;
            lease.release(&ledger.chat).await?;
            outcome
        };
        deadline.limit(work).await.map_err(StoreError::from)?
    }

    /// A sweep cannot tell which mentions a service knows, so those problems are added here.
    fn with_usable_rules(&self, mut ledger: Ledger) -> Ledger {
        let profile = &mut ledger.counts.profile;
        let problems = self.channels.drop_unusable_rules(&mut profile.rules);
        profile.problems.extend(problems.iter().map(ToString::to_string));
        ledger
    }

    /// A notice that is refused stays due, and does not keep back those after it.
    async fn post_all(
        &mut self,
        notices: &[Notice],
        ledger: &mut Ledger,
        lease: &Lease<Chat>,
    ) -> Result<(), Error> {
        let posting = self.context.calling();
        let mut outcome = Ok(());
        for notice in notices {
            match self.post_notice(ledger, notice, &posting).await {
                Ok((thread, at)) => {
                    plan::record(ledger, notice, thread, at);
                    lease.save(&ledger.chat).await?;
                }
                Err(error) if error.may_spare_the_next() => outcome = Err(error),
                Err(error) => return Err(error),
            }
        }
        outcome
    }

    /// Returns the thread that it started, and when it went out.
    async fn post_notice(
        &mut self,
        ledger: &Ledger,
        notice: &Notice,
        deadline: &Deadline,
    ) -> Result<(Option<String>, Timestamp), Error> {
        let renderer = self.context.renderer();
        let (document, thread) = match notice {
            Notice::Digest => return Ok((None, self.digest(deadline).await?)),
            Notice::Shortfall => (renderer.shortfall_notice(ledger), None),
            Notice::Tags => (renderer.tags_notice(ledger), None),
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
        let message =
            Message { document: &document, thread, mentions: notice.mentions(&ledger.counts) };
        let route = self.routes.of_queue(&ledger.counts.profile);
        Ok((self.post(route, message, deadline).await?, deadline.now()))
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
