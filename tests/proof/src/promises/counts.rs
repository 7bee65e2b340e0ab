//! Each incident's counters are those of its letters in the index.

use dlo_model::ledger::{CauseSource, IndexEntry, Status};

use super::{belief::Belief, findings::Findings, truth::Truth};

pub fn check(truth: &Truth, belief: &Belief, findings: &mut Findings) {
    let is_lost = |id: &String| truth.letters[id].may_be_lost_to_reindex;
    // A migrated incident goes on counting the closed letters of a segment that had gone.
    let unindexed =
        truth.letters.keys().filter(|id| is_lost(id) && !belief.index.contains_key(*id));
    let unindexed = unindexed.count();
    for (id, incident) in &belief.ledger.counts.incidents {
        let entries: Vec<_> = belief.entries.iter().filter(|it| it.incident_id == *id).collect();
        let mut compare = |name: &str, counted: u64, wanted: &dyn Fn(&IndexEntry) -> bool| {
            let indexed: Vec<_> = entries.iter().filter(|entry| wanted(entry)).collect();
            let counted = usize::try_from(counted).unwrap();
            if counted == indexed.len() {
                return;
            }
            // An incident that opens anew after a rebuild does not count those that it lost.
            let lost = indexed.iter().filter(|entry| is_lost(&entry.message_id)).count();
            let is_of_open = ["kept", "drained"].contains(&name);
            let is_within = (indexed.len() - lost..=indexed.len() + unindexed).contains(&counted);
            let excuse = (is_within && !is_of_open)
                .then_some("a counter is off by closed letters that a reindex had no segment for");
            // It was in the segment of a run that never committed, so no incident had counted it.
            let was_erased_uncounted = |entry: &IndexEntry| {
                entry.status == Status::Erased
                    && entry.is_assumed
                    && entry.closed_at < Some(incident.opened_at)
            };
            let uncounted = indexed.iter().filter(|it| was_erased_uncounted(it)).count();
            let excuse = excuse.or((counted + uncounted == indexed.len())
                .then_some("a letter was erased before its incident was opened"));
            findings.excuse_or(excuse, || {
                format!("miscounted: {id} has {name} = {counted}, and the index {}", indexed.len())
            });
        };
        compare("letters", incident.letters, &|entry| entry.status != Status::Returned);
        compare("seen", incident.seen, &|it| {
            it.cause == CauseSource::Seen && it.status != Status::Returned
        });
        compare("kept", incident.kept, &IndexEntry::is_kept);
        compare("drained", incident.drained, &IndexEntry::is_drained);
        for (status, counted) in [
            (Status::Redriven, incident.redriven),
            (Status::Returned, incident.returned),
            (Status::Discarded, incident.discarded),
            (Status::Left, incident.left),
            (Status::Aged, incident.aged),
            (Status::Erased, incident.erased),
        ] {
            compare(&status.to_string(), counted, &|entry| entry.status == status);
        }
        let closed = incident.redriven + incident.discarded + incident.left + incident.aged;
        findings.ensure(incident.letters == incident.open() + closed + incident.erased, || {
            format!("miscounted: the counters of {id} do not add up to its letters")
        });
    }
}
