//! One queue's report, from its tally, its tickets and its jobs.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Episode, Figures, Period, Tally,
    tally::{IncidentTally, RedriveTally},
};
use crate::{
    IncidentId, QueueArn,
    ledger::{Incident, IncidentBasis, Job, JobEnding, JobId, Ledger},
};

#[derive(Serialize)]
pub struct QueueReport {
    /// The profile and Region, when several are read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub queue_arn: QueueArn,
    pub owner: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    /// Those of which there is anything to say, largest first.
    pub by_incident: Vec<IncidentReport>,
    /// Oldest first.
    pub redrives: Vec<RedriveReport>,
}

#[derive(Serialize)]
pub struct IncidentReport {
    pub id: IncidentId,
    /// It is for the reader of the report to word. An incident that has left the ledger has none.
    pub title: Option<String>,
    pub ticket: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    /// When its first open letter goes.
    pub expires_at: Option<Timestamp>,
}

#[derive(Serialize)]
pub struct RedriveReport {
    /// Nothing, for all managed moves and all of version 1's redrives together.
    pub job: Option<JobId>,
    pub by: Option<String>,
    pub began_at: Option<Timestamp>,
    pub sent: u64,
    pub came_back: u64,
    /// Nothing, if the job has not ended or is not known.
    pub ending: Option<JobEnding>,
}

impl QueueReport {
    pub fn new(ledger: &Ledger, tally: Tally, period: Period) -> Self {
        let incidents = tally.incidents.into_iter();
        let mut by_incident: Vec<_> =
            incidents.map(|(id, tally)| IncidentReport::new(ledger, id, tally, period)).collect();
        by_incident.retain(|incident| !incident.figures.is_quiet());
        by_incident.sort_by_key(|it| Reverse((it.figures.statuses.letters, it.figures.open_now)));

        let redrives = tally.redrives.into_iter();
        let mut redrives: Vec<_> =
            redrives.map(|(job, tally)| RedriveReport::new(job, &tally)).collect();
        redrives.sort_by_key(|redrive| redrive.began_at);
        let mut report = Self {
            place: None,
            queue_arn: ledger.counts.queue_arn.clone(),
            owner: ledger.counts.profile.owner.clone(),
            figures: by_incident.iter().map(|incident| &incident.figures).sum(),
            by_incident,
            redrives,
        };
        report.describe_redrives(&ledger.counts.jobs);
        report
    }

    /// Whether the counts have forgotten one of its jobs, which only the journal then knows.
    pub fn lacks_jobs(&self) -> bool {
        self.redrives.iter().any(|redrive| redrive.job.is_some() && redrive.by.is_none())
    }

    pub fn describe_redrives(&mut self, jobs: &BTreeMap<JobId, Job>) {
        for redrive in &mut self.redrives {
            if let Some(job) = redrive.job.and_then(|id| jobs.get(&id)) {
                redrive.by = Some(job.by.clone());
                redrive.ending = job.end.map(|end| end.how);
            }
        }
    }
}

impl IncidentReport {
    fn new(ledger: &Ledger, id: IncidentId, tally: IncidentTally, period: Period) -> Self {
        let IncidentTally { mut figures, first_expiry, mut episodes } = tally;
        Episode::merge_all(&mut episodes);
        figures.incidents = u64::from(figures.statuses.letters + figures.statuses.returned > 0);

        let state = ledger.tickets.incidents.get(&id);
        if ledger.counts.incidents.get(&id).is_none_or(is_a_cause) {
            let is_in_period = |episode: &Episode| period.contains(episode.began_at);
            figures.new_causes = episodes.first().is_some_and(is_in_period).into();
            figures.returning_causes = episodes.iter().skip(1).any(is_in_period).into();
            for episode in &episodes {
                if let Some(at) = episode.resolved_at().filter(|at| period.contains(*at)) {
                    figures.time_to_resolution.push(at.duration_since(episode.began_at));
                }
            }
            let created_at = state.and_then(|state| state.claim.created_at);
            if let Some(at) = created_at.filter(|at| period.contains(*at))
                && let Some(episode) = episodes.iter().rfind(|episode| episode.began_at <= at)
            {
                figures.time_to_ticket.push(at.duration_since(episode.began_at));
            }
        }
        let ticket = ledger.tickets.ticket(id).map(|ticket| ticket.url.clone());
        Self { id, title: None, ticket, figures, expires_at: first_expiry }
    }
}

impl RedriveReport {
    fn new(job: Option<JobId>, tally: &RedriveTally) -> Self {
        let RedriveTally { sent, came_back, began_at } = *tally;
        Self { job, by: None, began_at, sent, came_back, ending: None }
    }
}

/// Nothing broke in a drill, and letters that await their cause will be counted under that.
fn is_a_cause(incident: &Incident) -> bool {
    !matches!(incident.basis, IncidentBasis::Drill | IncidentBasis::Awaited)
}
