//! Reading a timeline from the ledger, the index and the journal.

use std::collections::BTreeSet;

use dlo_model::{
    IncidentId, QueueRef,
    ledger::{Action, ActionKind, Incident, IndexEntry, JobId, Status, report::Episode},
    wording::Renderer,
};

use super::{Milestone, Timeline, TimelineEvent, batches::Batches, recent::moments_of_ledger};
use crate::{OperationError, Viewer};

impl Viewer {
    pub async fn timeline(
        &self,
        given: &str,
        only: Option<&QueueRef>,
        renderer: Renderer<'_>,
    ) -> Result<Timeline, OperationError> {
        let (ledger, id) = self.incident(given, only).await?;
        let is_own = |other| ledger.counts.surviving(other) == id;
        let mut index = self.index_of(&ledger).await?;
        let pages = index.summarise(|page| summarise(page, is_own)).await?;
        let (mut batches, mut episodes) = (Batches::default(), Vec::new());
        for (on_page, of_page) in pages {
            batches.merge(on_page);
            episodes.extend(of_page);
        }
        Episode::merge_all(&mut episodes);

        let mut moments = moments_of_ledger(&ledger, id);
        moments.extend(episodes.iter().skip(1).map(|it| (it.began_at, Milestone::CameAgain)));
        moments
            .extend(episodes.iter().filter_map(|it| Some((it.ended_at()?, Milestone::NoneOpen))));
        let mut jobs = BTreeSet::new();
        let visit = |_, action: Action| {
            batches.add_action(&action, is_own, &mut jobs);
            moments.extend(moment_of(&action, is_own, &jobs).map(|what| (action.at, what)));
        };
        self.store.scan_journal(ledger.counts.queue_arn.name(), visit).await?;

        let moments =
            moments.into_iter().map(|(at, what)| TimelineEvent { at, what, letters: None });
        let mut events: Vec<_> = moments.chain(batches.into_events()).collect();
        events.sort_by(|one, other| (one.at, &one.what).cmp(&(other.at, &other.what)));
        let incident =
            index.snapshot.counts.incidents.get(&id).or(ledger.counts.incidents.get(&id));
        let title = renderer.incident_view(&ledger, id).map(|view| view.title());
        Ok(Timeline {
            id,
            title: title.unwrap_or_default().to_string(),
            queue_arn: ledger.counts.queue_arn.clone(),
            letters: incident.map_or(0, |incident| incident.letters),
            open: incident.map_or(0, Incident::open),
            events,
        })
    }
}

fn summarise(page: &[IndexEntry], is_own: impl Fn(IncidentId) -> bool) -> (Batches, Vec<Episode>) {
    let (mut batches, mut episodes) = (Batches::default(), Vec::new());
    for entry in page {
        // A return with a new error is in another incident, and still part of this one's story.
        if let Some(of) = entry.return_of.as_ref().filter(|of| is_own(of.incident)) {
            let at = entry.segment.begun_at().unwrap_or(entry.sent_at).max(entry.sent_at);
            batches.add(Milestone::Returned { job: of.job }, at, 1);
        }
        if is_own(entry.incident_id) {
            episodes.push(Episode::of(entry));
            match (entry.outcome(), entry.closed_at) {
                (Status::Left, Some(at)) => batches.add(Milestone::Left, at, 1),
                (Status::Aged, Some(at)) => batches.add(Milestone::Aged, at, 1),
                _ => {}
            }
        }
    }
    Episode::merge_overlapping(&mut episodes);
    episodes.shrink_to_fit();
    (batches, episodes)
}

/// `jobs` are those that have redriven the incident's letters.
fn moment_of(
    action: &Action,
    is_own: impl Fn(IncidentId) -> bool,
    jobs: &BTreeSet<JobId>,
) -> Option<Milestone> {
    let by = action.by.clone();
    match action.kind {
        ActionKind::Mute { incident, .. } if is_own(incident) => Some(Milestone::Muted { by }),
        ActionKind::Unmute { incident } if is_own(incident) => Some(Milestone::Unmuted { by }),
        ActionKind::End(how) => {
            action.job.filter(|job| jobs.contains(job)).map(|job| Milestone::JobEnded { job, how })
        }
        _ => None,
    }
}
