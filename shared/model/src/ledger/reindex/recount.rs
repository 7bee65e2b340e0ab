//! Setting the incidents' counts from the finished index.

use std::collections::BTreeMap;

use crate::{
    IncidentId,
    ledger::{Counts, Incident, IndexEntry},
};

#[derive(Default)]
pub struct Recount {
    incidents: BTreeMap<IncidentId, Incident>,
    assumed: u64,
}

impl Recount {
    pub fn add(&mut self, entry: &IndexEntry, counts: &Counts) {
        self.assumed += u64::from(entry.is_assumed && !entry.status.is_handled());
        if let Some(incident) =
            counts.incidents.get(&entry.incident_id).filter(|it| it.includes(entry))
        {
            self.incidents.entry(entry.incident_id).or_insert_with(|| emptied(incident)).add(entry);
        }
    }

    pub fn apply(mut self, counts: &mut Counts) {
        counts.assumed_statuses = self.assumed;
        for (id, incident) in &mut counts.incidents {
            let mut recounted = self.incidents.remove(id).unwrap_or_else(|| emptied(incident));
            add_expired(&mut recounted, incident);
            *incident = recounted;
        }
    }
}

fn emptied(incident: &Incident) -> Incident {
    Incident {
        letters: 0,
        kept: 0,
        drained: 0,
        redriven: 0,
        discarded: 0,
        left: 0,
        aged: 0,
        erased: 0,
        returned: 0,
        seen: 0,
        inferred: 0,
        ..incident.clone()
    }
}

/// An incident can outlive its first segments. Their letters keep the counts that they had.
fn add_expired(recounted: &mut Incident, before: &Incident) {
    // A kept letter with no segment is archived and counted again when it is next received.
    let to_be_archived = before.kept.saturating_sub(recounted.kept);
    let mut expired = before.arrived().saturating_sub(recounted.arrived() + to_be_archived);
    recounted.letters += expired;
    let sent = before.redriven + before.returned;
    for (count, earlier_count) in [
        (&mut recounted.redriven, sent.saturating_sub(recounted.returned)),
        (&mut recounted.discarded, before.discarded),
        (&mut recounted.left, before.left),
    ] {
        let share = earlier_count.saturating_sub(*count).min(expired);
        *count += share;
        expired -= share;
    }
    recounted.aged += expired;
}
