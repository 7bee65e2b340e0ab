//! Each incident's counters are those of its letters in the index.

use dlo_model::ledger::{IndexEntry, Status};

use super::{belief::Belief, findings::Findings, truth::Truth};

pub fn check(truth: &Truth, belief: &Belief, findings: &mut Findings) {
    let letters = truth.letters.values();
    let lost = letters.filter(|dead| dead.may_be_lost_to_reindex).count() as u64;
    for (id, incident) in &belief.ledger.counts.incidents {
        let entries: Vec<_> = belief.entries.iter().filter(|it| it.incident_id == *id).collect();
        let count = |wanted: &dyn Fn(&IndexEntry) -> bool| {
            entries.iter().filter(|entry| wanted(entry)).count() as u64
        };
        let with = |status| count(&|entry| entry.status == status);
        // An incident goes on counting the closed letters of a segment that expired before it was indexed.
        for (name, counted, indexed, most_unindexed) in [
            ("letters", incident.letters, count(&|it| it.status != Status::Returned), lost),
            ("kept", incident.kept, count(&IndexEntry::is_kept), 0),
            ("drained", incident.drained, count(&IndexEntry::is_drained), 0),
            ("redriven", incident.redriven, with(Status::Redriven), lost),
            ("returned", incident.returned, with(Status::Returned), 0),
            ("discarded", incident.discarded, with(Status::Discarded), lost),
            ("left", incident.left, with(Status::Left), lost),
            ("aged", incident.aged, with(Status::Aged), lost),
            ("erased", incident.erased, 0, 0),
        ] {
            findings.ensure((indexed..=indexed + most_unindexed).contains(&counted), || {
                format!("miscounted: {id} has {name} = {counted}, and the index {indexed}")
            });
        }
        let closed = incident.redriven + incident.discarded + incident.left + incident.aged;
        findings.ensure(incident.letters == incident.open() + closed, || {
            format!("miscounted: the counters of {id} do not add up to its letters")
        });
    }
}
