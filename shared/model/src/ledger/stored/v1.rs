//! Version 1 of `counts.json` and its pages of seen ids, which are read and never written.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::{
    Arrivals, Counts, Description, Details, DrainedByDay, Evidence, Handling, Incident, LastSweep,
    Mute, Profile, Reindex, ReindexKind,
};
use crate::{IncidentId, LetterKey, QueueArn, diagnosis::Basis};

pub const VERSION: u32 = 1;

#[derive(Deserialize)]
pub struct CountsV1 {
    queue_arn: QueueArn,
    retention: SignedDuration,
    profile: Profile,
    incidents: BTreeMap<IncidentId, IncidentV1>,
    seen: Vec<SeenPageName>,
    last_sweep: Option<LastSweep>,
    needs_sweep: bool,
    actions: u64,
}

#[derive(Deserialize)]
struct SeenPageName {
    name: String,
}

#[derive(Deserialize)]
struct IncidentV1 {
    #[serde(flatten)]
    description: Description,
    basis: Basis,
    evidence: EvidenceV1,
    opened_at: Timestamp,
    last_archived_at: Timestamp,
    first_sent_at: Timestamp,
    last_sent_at: Timestamp,
    letters: u64,
    kept: u64,
    oldest_kept_sent_at: Option<Timestamp>,
    drained: BTreeMap<Timestamp, u64>,
    left: u64,
    redriven: u64,
    discarded: u64,
    handlings: Vec<Handling>,
    mute: Option<Mute>,
    finished_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct EvidenceV1 {
    arrivals: Arrivals,
    #[serde(flatten)]
    rest: Evidence,
}

/// The letters that may be queued, and the last 20,000 that have gone. Later pages win.
#[derive(Deserialize)]
pub struct SeenPage {
    /// The third is the second in which the letter was sent.
    pub letters: Vec<(LetterKey, IncidentId, i64, SeenState)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeenState {
    Kept,
    Deleting,
    Deleted,
    Left,
}

impl CountsV1 {
    /// The same incidents in today's form, with an index that is still to be written.
    pub fn upgrade(self) -> (Counts, Details) {
        let mut counts = Counts::new(self.queue_arn, self.retention);
        let mut details = Details::default();
        let mut drained = DrainedByDay::new();
        for (id, old) in self.incidents {
            counts.incidents.insert(id, old.numbers());
            details.descriptions.insert(id, old.description);
            details.evidence.insert(id, old.evidence.rest);
            if !old.drained.is_empty() {
                drained.insert(id, old.drained);
            }
        }
        let last_mode = self.last_sweep.as_ref().map(|last| last.mode).unwrap_or_default();
        counts.reindex = Some(Reindex {
            kind: ReindexKind::Migration { drained, last_mode },
            seen_pages: self.seen.into_iter().map(|page| page.name).collect(),
            index_pages: Vec::new(),
            titles: None,
            last_segment: None,
            done_through: None,
        });
        counts.profile = self.profile;
        counts.last_sweep = self.last_sweep;
        counts.needs_sweep = self.needs_sweep;
        counts.actions = self.actions;
        (counts, details)
    }
}

impl IncidentV1 {
    fn numbers(&self) -> Incident {
        let drained = self.drained.values().sum();
        let accounted_for = self.kept + drained + self.left + self.redriven + self.discarded;
        let first_drained_day = self.drained.iter().find(|(_, open)| **open > 0);
        Incident {
            last_archived_at: self.last_archived_at,
            last_sent_at: self.last_sent_at,
            arrivals: self.evidence.arrivals.clone(),
            letters: self.letters,
            kept: self.kept,
            drained,
            redriven: self.redriven,
            discarded: self.discarded,
            left: self.left,
            aged: self.letters.saturating_sub(accounted_for),
            oldest_kept_sent_at: self.oldest_kept_sent_at,
            oldest_drained_sent_at: first_drained_day.map(|(day, _)| self.first_sent_at.max(*day)),
            handlings: self.handlings.clone(),
            mute: self.mute.clone(),
            finished_at: self.finished_at,
            ..Incident::new(self.basis.clone().into(), self.first_sent_at, self.opened_at)
        }
    }
}
