//! A letter as a search met it, without any of its text.

use dlo_model::{
    IncidentId, Record,
    ledger::{IndexEntry, SegmentName, Snapshot, keys},
};
use jiff::Timestamp;

pub struct Sighting {
    pub message_id: String,
    sent_at: Timestamp,
    archived_at: Timestamp,
    incident_id: IncidentId,
}

impl Sighting {
    pub fn of(record: &Record<'_>) -> Self {
        let Record { sent_at, archived_at, incident_id, .. } = *record;
        Self { message_id: record.message_id.to_string(), sent_at, archived_at, incident_id }
    }

    /// The entry that stands for it if the index has none. An edit is in no segment.
    pub fn entry(
        &self,
        segment: Option<SegmentName>,
        snapshot: &Snapshot,
        now: Timestamp,
    ) -> IndexEntry {
        let segment = segment.unwrap_or_else(|| keys::moment(self.archived_at));
        let entry = IndexEntry::new(&self.message_id, segment, self.incident_id, self.sent_at);
        snapshot.assume(entry, self.archived_at, now)
    }
}
