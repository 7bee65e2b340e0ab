//! The pages of every nudged queue. They are counted first, so that a storm is seen as one.

use std::collections::BTreeSet;

use dlo_channels::pager::Pager;
use dlo_lambda::metrics;
use dlo_model::{
    QueueName,
    ledger::{
        Alerts, Ledger, Severity,
        plan::page::{self as plan, Due},
    },
};
use dlo_store::{StoreError, no_incidents};
use futures::{StreamExt, stream};
use tracing::warn;

use super::reconciler::AlertReconciler;
use crate::{Report, Undelivered, context::Context, error::Error};

const LEDGERS_READ_AT_ONCE: usize = 16;

pub async fn run(context: Context<'_>, pager: &dyn Pager, queues: &BTreeSet<QueueName>) -> Report {
    let looks: Vec<_> = queues.iter().map(|queue| look(context, queue)).collect();
    let looks: Vec<_> = stream::iter(looks).buffered(LEDGERS_READ_AT_ONCE).collect().await;
    let triggers = looks.iter().flatten().flat_map(|due| &due.triggers);
    let at_once: Vec<_> = triggers.map(|(_, severity)| *severity).collect();

    let (mut report, deadline) = (Report::default(), context.deadline);
    for (queue, look) in queues.iter().zip(looks) {
        let error = match look {
            Ok(due) if due.is_empty() => continue,
            Ok(_) => {
                let work = deadline.limit(reconcile(context, pager, queue, &at_once, &mut report));
                let outcome = work.await.unwrap_or_else(|late| Err(Error::Store(late.into())));
                let Err(error) = outcome else { continue };
                if !error.is_another_run() {
                    metrics::failed_page(deadline);
                }
                error
            }
            // It is not known to be a page that has failed, so the alarm may wait for more.
            Err(error) => {
                metrics::failed_delivery(deadline);
                error.into()
            }
        };
        warn!(%queue, %error, "a page may still be due");
        report.errors.push(Undelivered { queue: Some(queue.clone()), error: error.to_string() });
    }
    report
}

/// What is due, with no lease taken.
async fn look(context: Context<'_>, queue: &QueueName) -> Result<Due, StoreError> {
    let Context { config, store, deadline } = context;
    let read = async { tokio::try_join!(store.ledger(queue, no_incidents), store.read(queue)) };
    let (ledger, alerts) = deadline.limit(read).await??;
    let alerts: Alerts = alerts.into_body().unwrap_or_default();
    let due = ledger.map(|ledger| plan::due(&ledger, &alerts, config.has_tracker, deadline.now()));
    Ok(due.unwrap_or_default())
}

async fn reconcile(
    context: Context<'_>,
    pager: &dyn Pager,
    queue: &QueueName,
    at_once: &[Severity],
    report: &mut Report,
) -> Result<(), Error> {
    let Context { config, store, deadline } = context;
    let (lease, alerts) = store.wait_for_lease::<Alerts>(queue, deadline).await?;
    // Read again under the lease, or old counts would resolve a newer alert.
    let now = deadline.now();
    let due = |ledger: &Ledger| plan::due(ledger, &alerts, config.has_tracker, now);
    let mentioned = |ledger: &Ledger| due(ledger).triggers.into_iter().map(|(id, _)| id).collect();
    let ledger = match store.ledger(queue, mentioned).await {
        Ok(Some(ledger)) => ledger,
        unread => {
            lease.release(&alerts).await?;
            return Ok(unread.map(drop)?);
        }
    };
    let due = due(&ledger);
    let calls = context.calling();
    let reconciler = AlertReconciler { context, calls, pager, lease, ledger, alerts, report };
    reconciler.work(&due, at_once).await
}
