//! Exactly which letters a request means, and where each would go.

use std::{collections::BTreeMap, time::Duration};

use dlo_model::{
    IncidentId, LetterKey, QueueArn,
    ledger::{ChosenAs, HandledLetter, IndexEntry, JobId, Reach, SegmentName, Waves},
};
use dlo_store::Loss;
use jiff::Timestamp;
use serde::Serialize;

use crate::{Diversion, EditReview, Pointers, RedriveOptions, destination::Routes};

pub struct Plan {
    pub queue: QueueArn,
    pub made_at: Timestamp,
    /// The paused job that this is the rest of.
    pub continues: Option<JobId>,
    /// Paused jobs that have some of these letters, and that end if this is approved.
    pub replaces: Vec<JobId>,
    /// Jobs that are being run, and whose letters are left out.
    pub leaves_to: Vec<JobId>,
    /// The last entry of the journal that the plan knows of.
    pub(crate) journal_at: u64,
    pub(crate) reach: Reach,
    pub(crate) has_queue: bool,
    /// Whether letters that have been sent or discarded are still in the queue.
    pub(crate) has_leftovers: bool,
    /// In the order in which they are handled.
    pub(crate) chosen: Vec<ChosenLetter>,
    pub(crate) routes: Routes,
    /// Letters for the ARN of each destination. A discard has none.
    pub destinations: BTreeMap<String, u64>,
    pub incidents: BTreeMap<IncidentId, u64>,
    pub in_queue: u64,
    /// Chosen letters whose error the consumer logged with their id.
    pub cause_seen: u64,
    /// Chosen letters that are in their incident by inference.
    pub cause_inferred: u64,
    /// Chosen tasks that are past their own expiry, and which a worker will drop.
    pub expired_tasks: u64,
    pub pointers: Pointers,
    pub diversion: Diversion,
    /// Only for an edited file.
    pub edits: Option<EditReview>,
    /// Chosen letters that had left the queue, so that someone may have redriven them already.
    pub had_left: u64,
    /// Letters in the queue that SQS did not hand over.
    pub out_of_reach: u64,
    /// Whether those come within reach as the ones before them go, as in a FIFO group.
    pub reaches_more: bool,
    pub skipped: Skipped,
    /// The segments that should have had letters to choose, and could not be read whole.
    pub losses: Vec<Loss>,
}

#[derive(Clone)]
pub struct ChosenLetter {
    pub key: LetterKey,
    pub segment: SegmentName,
    pub chosen_as: ChosenAs,
    message_id: Box<str>,
    incident: IncidentId,
    sent_at: Timestamp,
}

/// Letters that match, and are left out.
#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Skipped {
    pub already_handled: u64,
    /// They left the queue for a cause unknown, or closed with age.
    pub no_longer_open: u64,
    /// They were named by the id of an attempt that has come back under another.
    pub returned: u64,
    /// Their copy in the archive is damaged or missing.
    pub unreadable: u64,
    /// A job that someone is running has them.
    pub in_another_job: u64,
}

impl ChosenLetter {
    pub fn new(entry: &IndexEntry, chosen_as: ChosenAs) -> Self {
        Self {
            key: entry.key(),
            segment: entry.segment.clone(),
            chosen_as,
            message_id: entry.message_id.as_str().into(),
            incident: entry.incident_id,
            sent_at: entry.sent_at,
        }
    }

    /// As a discard.
    pub fn handled(&self) -> HandledLetter {
        HandledLetter {
            message_id: self.message_id.to_string(),
            segment: Some(self.segment.clone()),
            incident: self.incident,
            sent_at: self.sent_at,
            redriven_to: None,
            sent_as: None,
        }
    }
}

impl Plan {
    pub(crate) fn empty(queue: QueueArn, made_at: Timestamp) -> Self {
        Self {
            queue,
            made_at,
            continues: None,
            replaces: Vec::new(),
            leaves_to: Vec::new(),
            journal_at: 0,
            reach: Reach::default(),
            has_queue: true,
            has_leftovers: false,
            chosen: Vec::new(),
            routes: Routes::default(),
            destinations: BTreeMap::new(),
            incidents: BTreeMap::new(),
            in_queue: 0,
            cause_seen: 0,
            cause_inferred: 0,
            expired_tasks: 0,
            pointers: Pointers::default(),
            diversion: Diversion::default(),
            edits: None,
            had_left: 0,
            out_of_reach: 0,
            reaches_more: false,
            skipped: Skipped::default(),
            losses: Vec::new(),
        }
    }

    pub fn letters(&self) -> u64 {
        self.chosen.len() as u64
    }

    /// The longest that a wave is watched. Nothing, when there are no waves.
    pub fn wave_wait(&self, options: &RedriveOptions) -> Option<Duration> {
        match options.pace.waves {
            Waves::None => None,
            Waves::WaitAtMost(wait) => Some(wait),
            Waves::WaitInFull => Some(self.routes.retry_cycle()).filter(|cycle| !cycle.is_zero()),
        }
    }

    /// Whether a letter that fails again comes back to this queue, where it can be seen.
    pub fn can_see_returns(&self) -> bool {
        self.has_queue && self.routes.all_show_failures()
    }
}
