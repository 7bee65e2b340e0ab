//! `counts.json`. Writing it is the commit, so it is small and holds no text from a letter.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    Incident, IncidentBasis, Job, JobId, LastSweep, LedgerDocument, Lookups, PageNumber,
    PageSummary, Profile, Reindex, ReindexKind, Shortfall,
};
use crate::{DAY, HOUR, IncidentId, Moment, QueueArn, diagnosis::Fingerprint};

/// Lookups that have not ended for this long are broken, and must not keep letters secret.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Serialize, Deserialize)]
pub struct Counts {
    pub queue_arn: QueueArn,
    pub retention: SignedDuration,
    pub profile: Profile,
    /// As stored, it leaves out finished incidents that `titles` has. Reading those adds them.
    pub incidents: BTreeMap<IncidentId, Incident>,
    /// The name of the current [`super::Titles`].
    pub titles: Option<String>,
    /// The name of the current [`super::Catalog`].
    pub catalog: Option<String>,
    /// The pages of the index that differ from the catalog. Null is a page that has gone.
    pub page_changes: BTreeMap<PageNumber, Option<PageSummary>>,
    /// The number of the last entry of the journal that these counts reflect.
    pub actions: u64,
    /// Those that are not over, and the latest that are.
    pub jobs: BTreeMap<JobId, Job>,

    pub last_sweep: Option<LastSweep>,
    /// When a sweep last accounted for every letter in the queue.
    pub last_complete_sweep_at: Option<Timestamp>,
    /// `dlo` has changed the queue since the last sweep, so an unchanged depth proves nothing.
    pub needs_sweep: bool,
    /// When drained letters were last checked for their age.
    pub last_upkeep_at: Option<Timestamp>,

    /// The drills that `dlo drill` announced, and when. No other letter is taken for one.
    pub drills: BTreeMap<IncidentId, Timestamp>,
    /// Those of them that were asked to page.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub paging_drills: BTreeSet<IncidentId>,
    /// The commonest failures among the overflow's letters, with a lower bound on their counts.
    pub overflow_causes: BTreeMap<Fingerprint, u64>,
    /// From then on, a sweep tries to move letters out of the catch-all and merged incidents.
    pub refile_at: Option<Timestamp>,
    pub lookups: Lookups,
    /// Set while the index is being written from the segments.
    pub reindex: Option<Reindex>,
    /// For how many letters the last migration or rebuild could not tell the status.
    pub assumed_statuses: u64,
}

impl LedgerDocument for Counts {
    const NAME: &'static str = "counts";
    const VERSION: u32 = 2;
}

impl Counts {
    pub fn new(queue_arn: QueueArn, retention: SignedDuration) -> Self {
        Self {
            queue_arn,
            retention,
            profile: Profile::default(),
            incidents: BTreeMap::new(),
            titles: None,
            catalog: None,
            page_changes: BTreeMap::new(),
            actions: 0,
            jobs: BTreeMap::new(),
            last_sweep: None,
            last_complete_sweep_at: None,
            needs_sweep: false,
            last_upkeep_at: None,
            drills: BTreeMap::new(),
            paging_drills: BTreeSet::new(),
            overflow_causes: BTreeMap::new(),
            refile_at: None,
            lookups: Lookups::default(),
            reindex: None,
            assumed_statuses: 0,
        }
    }

    /// Right even before the titles are read.
    pub fn has_incidents(&self) -> bool {
        self.titles.is_some() || !self.incidents.is_empty()
    }

    pub fn open_letters(&self) -> u64 {
        self.incidents.values().map(Incident::open).sum()
    }

    /// Incidents by their open letters, most first.
    pub fn largest_first(&self) -> Vec<(IncidentId, &Incident)> {
        let mut incidents: Vec<_> = self.incidents.iter().map(|(id, it)| (*id, it)).collect();
        incidents.sort_by_key(|(_, it)| std::cmp::Reverse((it.open(), it.letters)));
        incidents
    }

    /// Whether these letters await their cause, so that no ticket or message is about them yet.
    pub fn awaits_cause(&self, incident: &Incident, now: Timestamp) -> bool {
        let is_overdue = |since: Timestamp| now >= since.plus(LONGEST_SILENCE);
        incident.basis == IncidentBasis::Awaited
            && !self.lookups.waiting_since.is_some_and(is_overdue)
    }

    /// Whether letters of this incident have been sent back, and may yet fail again.
    pub fn awaits_outcome(&self, incident: &Incident) -> bool {
        let mut jobs = incident.handlings.iter().filter_map(|it| self.jobs.get(&it.job?));
        jobs.any(|job| !job.is_concluded && job.retry_cycle.is_some())
    }

    /// Whether a redrive that took letters of this incident has yet to end, or to show its outcome.
    pub fn has_unfinished_redrive(&self, incident: &Incident) -> bool {
        let mut jobs = incident.handlings.iter().filter_map(|it| self.jobs.get(&it.job?));
        jobs.any(|job| job.end.is_none() && !job.destinations.is_empty())
            || self.awaits_outcome(incident)
    }

    /// A drill wakes nobody, by a page or by a mention, unless it was asked to.
    pub fn may_wake(&self, id: IncidentId, incident: &Incident) -> bool {
        !incident.is_drill() || self.paging_drills.contains(&id)
    }

    /// The incident that `id` is an alias of, or else `id`.
    pub fn surviving(&self, id: IncidentId) -> IncidentId {
        let merged_into = self.incidents.get(&id).and_then(|incident| incident.merged_into);
        merged_into.filter(|survivor| self.incidents.contains_key(survivor)).unwrap_or(id)
    }

    /// Whether a ticket or chat may be behind, so that a skipped sweep should look. Anything that
    /// falls due later is found by the hourly pass.
    pub fn may_owe_notices(&self, now: Timestamp) -> bool {
        let is_recent = |at: Timestamp| now < at.plus(HOUR);
        self.incidents.values().any(|it| it.kept > 0 || is_recent(it.last_archived_at))
            || self.jobs.values().filter_map(Job::outcome_at).any(is_recent)
    }

    /// Whether only a part of the letters is counted yet, so that nobody should be told the counts.
    pub fn is_being_rebuilt(&self) -> bool {
        self.reindex.as_ref().is_some_and(|it| matches!(it.kind, ReindexKind::Rebuild { .. }))
    }

    /// Whether the ledger needs work that no sweep is doing, as when its queue has been deleted.
    pub fn needs_upkeep(&self, now: Timestamp) -> bool {
        let has_letters = self.catalog.is_some() || !self.page_changes.is_empty();
        // Sweeps of a queue with open letters come hourly, and this must not compete with them.
        let interval = if self.open_letters() > 0 { HOUR * 2 } else { DAY };
        let is_due = self.last_upkeep_at.is_none_or(|at| now >= at.plus(interval));
        self.reindex.is_some() || (is_due && (has_letters || self.has_incidents()))
    }

    /// A letter that was sent before this cannot be in the queue.
    pub fn oldest_possible_sent_at(&self, now: Timestamp) -> Timestamp {
        // A FIFO letter's 14 days start again when it is dead-lettered.
        let days = if self.queue_arn.name().is_fifo() { 29 } else { 15 };
        now.plus(DAY * -days)
    }

    /// Letters in the queue that no sweep has reached.
    pub fn not_archived(&self) -> u64 {
        self.shortfall().map_or(0, |it| it.not_archived)
    }

    pub fn shortfall(&self) -> Option<&Shortfall> {
        self.last_sweep.as_ref()?.shortfall.as_ref()
    }
}
