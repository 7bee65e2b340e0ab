//! One invocation. Chat and the pager are served side by side, so that neither waits for the other.

use dlo_channels::{Channels, LeftOut};
use dlo_lambda::{Failure, Task, metrics, nudged};
use dlo_outbound::Checkup;
use dlo_runtime::Deadline;
use dlo_store::Store;
use tracing::{error, info};

use crate::{Config, Report, chat::Announcer, context::Context, paging};

pub struct ChatHandler {
    pub config: Config,
    pub store: Store,
    pub channels: Channels,
}

impl ChatHandler {
    pub async fn handle(&self, tasks: Vec<Task>, deadline: Deadline) -> Result<Report, Failure> {
        let Self { config, store, channels } = self;
        if channels.chat.is_none() && channels.pager.is_none() {
            return Ok(Report::default());
        }
        let context = Context { config, store, deadline: &deadline };
        let queues = nudged(&tasks, &config.watched, store.queues()).await?;
        let chat = async {
            let Some(routes) = &channels.chat else { return Ok(Report::default()) };
            Announcer::new(context, channels, routes).run(&tasks, &queues).await
        };
        let pages = async {
            let Some(pager) = &channels.pager else { return Report::default() };
            paging::run(context, pager.as_ref(), &queues).await
        };
        let (chat, pages) = tokio::join!(Box::pin(chat), Box::pin(pages));

        let mut report = Report { paged: pages.paged, resolved: pages.resolved, ..chat? };
        report.errors.extend(pages.errors);
        self.raise_alarm_for_left_out(&deadline)?;
        for queue in report.errors.iter().filter_map(|undelivered| undelivered.queue.as_ref()) {
            report.retries.add_nudges(&tasks, queue);
        }
        info!(posted = report.posted, paged = report.paged, resolved = report.resolved, "done");
        Ok(report)
    }

    fn raise_alarm_for_left_out(&self, deadline: &Deadline) -> Result<(), Failure> {
        match &self.config.left_out {
            None => Ok(()),
            // A page stays due in the ledger, and a retry of the batch would repeat chat's alarms.
            Some(LeftOut::Pager(problems)) => {
                error!("nobody can be paged, because {problems}");
                metrics::failed_page(deadline);
                Ok(())
            }
            // An alarm exists only in the batch, which must come again.
            Some(LeftOut::Chat(problems)) => {
                metrics::failed_delivery(deadline);
                Err(Failure::NotDelivered(format!("chat cannot be told, because {problems}")))
            }
        }
    }

    pub async fn check(&self, deadline: Deadline) -> Vec<Checkup> {
        self.channels.check(&deadline).await
    }
}
