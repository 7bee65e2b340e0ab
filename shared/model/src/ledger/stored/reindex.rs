//! How far a migration or a rebuild has come, so that any run can carry it on.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::SegmentName;
use crate::{IncidentId, Mode};

/// How many drained letters were open, by incident and by the day they were sent.
pub type DrainedByDay = BTreeMap<IncidentId, BTreeMap<Timestamp, u64>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reindex {
    pub kind: ReindexKind,
    /// Version 1's pages of seen ids, oldest first.
    pub seen_pages: Vec<String>,
    /// The pages of an index that is being replaced, oldest first.
    pub index_pages: Vec<String>,
    /// The titles of that ledger. Only they have the causes that were found in a log.
    pub titles: Option<String>,
    /// The newest segment when the work began. Later ones are indexed as they are written.
    pub last_segment: Option<SegmentName>,
    pub done_through: Option<SegmentName>,
}

impl Reindex {
    pub fn has_yet_to_read(&self, segment: &SegmentName) -> bool {
        self.done_through.as_ref() < Some(segment) && Some(segment) <= self.last_segment.as_ref()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReindexKind {
    /// From version 1, which has its incidents and has forgotten most letters.
    Migration { drained: DrainedByDay, last_mode: Mode },
    /// Incidents are counted again. `mode` is a person's word on whether the letters that the
    /// index cannot vouch for were kept or drained. Without it, none is taken for drained.
    Rebuild { mode: Option<Mode> },
}
