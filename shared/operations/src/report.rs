//! What happened in a period, for each queue and owner.

use std::collections::BTreeMap;

use dlo_model::{
    QueueName, QueueRef, Safe,
    ledger::{
        Ledger, apply_to_jobs,
        report::{Figures, Period, QueueReport},
    },
    wording::Renderer,
};
use dlo_store::all_incidents;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde::Serialize;

use crate::{OperationError, Viewer, lookup::placed};

/// Each holds a few pages of its index in memory.
const QUEUES_AT_ONCE: usize = 4;

/// Its JSON is that of `dlo report --json`.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub period: Period,
    pub total: Figures,
    pub queues: Vec<QueueReport>,
    pub owners: Vec<OwnerReport>,
    /// Queues that no longer exist. Their figures are from their archive.
    pub deleted_queues: Vec<QueueName>,
    /// The archive has nothing from before this, so a period that begins earlier is not whole.
    pub archived_since: Option<Timestamp>,
    /// Why there may be letters that the figures do not count.
    pub gaps: Vec<String>,
}

#[derive(Serialize)]
pub struct OwnerReport {
    /// Nothing, for the queues that have no `dlo:owner` tag.
    pub owner: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

impl Report {
    /// One report from those of several places, for the same period.
    pub fn combine(period: Period, mut reports: Vec<(Option<String>, Self)>) -> Self {
        let mut queues = Vec::new();
        for (place, report) in &mut reports {
            let own = report.queues.drain(..);
            queues.extend(own.map(|queue| QueueReport { place: place.clone(), ..queue }));
        }
        let mut all = Self::summing(period, queues);
        for (place, report) in reports {
            all.deleted_queues.extend(report.deleted_queues);
            all.archived_since = all.archived_since.into_iter().chain(report.archived_since).min();
            all.gaps.extend(report.gaps.iter().map(|gap| placed(place.as_deref(), gap)));
        }
        all
    }

    fn summing(period: Period, queues: Vec<QueueReport>) -> Self {
        let mut owners = BTreeMap::<_, Figures>::new();
        for queue in &queues {
            *owners.entry(queue.owner.clone()).or_default() += &queue.figures;
        }
        let owned = |(owner, figures)| OwnerReport { owner, figures };
        Self {
            period,
            total: owners.values().sum(),
            queues,
            owners: owners.into_iter().map(owned).collect(),
            deleted_queues: Vec::new(),
            archived_since: None,
            gaps: Vec::new(),
        }
    }
}

/// One queue's part of a report.
struct Part {
    report: QueueReport,
    is_deleted: bool,
    archived_since: Option<Timestamp>,
}

impl Viewer {
    pub async fn report(
        &self,
        only: Option<&QueueRef>,
        period: Period,
        renderer: Renderer<'_>,
    ) -> Result<Report, OperationError> {
        let listing = self.ledgers(only, all_incidents).await?;
        let (mut parts, mut gaps) = (Vec::new(), listing.gaps());
        let reads: Vec<_> =
            listing.ledgers.iter().map(|it| Box::pin(self.part(it, period, renderer))).collect();
        let mut reads = stream::iter(reads).buffered(QUEUES_AT_ONCE);
        while let Some(read) = reads.next().await {
            match read {
                Err(error) if error.is_of_one_ledger() => gaps.push(error.to_string()),
                read => parts.push(read?),
            }
        }

        let deleted = parts.iter().filter(|part| part.is_deleted);
        Ok(Report {
            deleted_queues: deleted.map(|part| part.report.queue_arn.name().clone()).collect(),
            archived_since: parts.iter().filter_map(|part| part.archived_since).min(),
            gaps,
            ..Report::summing(period, parts.into_iter().map(|part| part.report).collect())
        })
    }

    async fn part(
        &self,
        ledger: &Ledger,
        period: Period,
        renderer: Renderer<'_>,
    ) -> Result<Part, OperationError> {
        let arn = &ledger.counts.queue_arn;
        let mut index = self.index_of(ledger).await?;
        let mut report = index.report(ledger, period, self.deadline.now()).await?;
        // These include what a run wrote into the journal and did not live to commit.
        report.describe_redrives(&index.snapshot.counts.jobs);
        if report.lacks_jobs() {
            let mut jobs = BTreeMap::new();
            let apply = |number, action| apply_to_jobs(&mut jobs, number, &action);
            self.store.scan_journal(arn.name(), apply).await?;
            report.describe_redrives(&jobs);
        }
        let titles = renderer.titles(ledger);
        for incident in &mut report.by_incident {
            incident.title = titles.get(&incident.id).map(Safe::to_string);
        }
        let pages = index.snapshot.pages.values();
        let archived_since = pages.filter_map(|page| page.first_segment.begun_at()).min();
        Ok(Part { report, is_deleted: self.queues.is_deleted(arn).await, archived_since })
    }
}
