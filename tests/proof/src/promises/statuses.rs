//! Every archived letter has one status, and it is what really happened to it.

use dlo_fake::Departure;
use dlo_model::{
    Moment,
    ledger::{CauseSource, DRAINED_OPEN_FOR, IncidentBasis, IndexEntry, Status},
};

use super::{
    belief::Belief,
    findings::Findings,
    truth::{DeadLetter, Truth},
};
use crate::story::{error_type_of, kind_of};

/// A status, with an open letter's place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Drained,
    Closed(Status),
}

impl Fate {
    fn of(entry: &IndexEntry) -> Self {
        match entry.status {
            Status::Open if entry.is_kept() => Self::Kept,
            Status::Open => Self::Drained,
            status => Self::Closed(status),
        }
    }
}

pub fn check(truth: &Truth, belief: &Belief, findings: &mut Findings) {
    let repeats = belief.entries.len() - belief.index.len();
    findings.ensure(repeats == 0, || format!("status: {repeats} letters have a second entry"));
    for (id, dead) in &truth.letters {
        let (indexed, listed) = (belief.index.get(id), belief.listed.get(id));
        if indexed.is_none() && !dead.copies.is_empty() {
            let excuse = excuse_for_no_entry(dead);
            findings.excuse_or(excuse, || format!("status: {id} was committed, and has no entry"));
        }
        let archived = indexed.filter(|entry| !entry.is_erased());
        findings.ensure(archived.is_none_or(|entry| dead.was_stored_in(&entry.segment)), || {
            format!("status: {id} has an entry for a segment that never held it")
        });
        if dead.is_archived() && listed.is_none() && archived == indexed {
            // `dlo rebuild` takes up the stray copy.
            let excuse = indexed
                .is_some_and(|entry| !dead.is_in_segment(&entry.segment))
                .then_some("a letter's segment was removed, and a crash had left a stray copy");
            findings.excuse_or(excuse, || format!("unlisted: {id} is in a segment"));
        }
        let Some(entry) = indexed.or(listed) else { continue };
        findings.ensure(listed.is_none_or(|listed| listed == entry), || {
            format!("status: {id} is listed otherwise than the index has it")
        });

        let (said, real) = (Fate::of(entry), real_fate(dead, truth, belief));
        findings.count(&format!("letters that are {}", entry.status), 1);
        if said != real {
            findings.excuse_or(excuse_for(said, real, dead, truth, belief), || {
                format!("status: {id} is {real:?}, and the index says {said:?}")
            });
        }
        if archived.is_some() {
            check_incident(entry, dead, belief, findings);
        }
        if indexed.is_some() {
            check_link(entry, truth, belief, findings);
        }
    }
}

/// A send that is not in the journal leaves its letter as it was. `sends` judges those.
fn real_fate(dead: &DeadLetter, truth: &Truth, belief: &Belief) -> Fate {
    let copy = dead.recorded_sends().next();
    // No sweep can know of a return that left the queue again before it was reached.
    if copy.is_some_and(|copy| belief.index.contains_key(copy)) {
        return Fate::Closed(Status::Returned);
    }
    // A copy that was archived before its letter was erased is left to the next erasure.
    let entry = belief.index.get(&dead.letter.message_id);
    if dead.erasure.is_some() || (dead.may_be_erased() && entry.is_some_and(IndexEntry::is_erased))
    {
        return Fate::Closed(Status::Erased);
    }
    if copy.is_some() {
        return Fate::Closed(Status::Redriven);
    }
    match dead.departure {
        _ if !dead.handlings.is_empty() => Fate::Closed(Status::Discarded),
        None => Fate::Kept,
        Some(Departure::Deleted) => fate_if_drained(dead, truth),
        Some(Departure::Purged | Departure::Expired | Departure::Moved) => {
            Fate::Closed(Status::Left)
        }
    }
}

fn fate_if_drained(dead: &DeadLetter, truth: &Truth) -> Fate {
    let ages_at = dead.letter.sent_at().unwrap().plus(DRAINED_OPEN_FOR);
    if truth.now < ages_at { Fate::Drained } else { Fate::Closed(Status::Aged) }
}

fn excuse_for(
    said: Fate,
    real: Fate,
    dead: &DeadLetter,
    truth: &Truth,
    belief: &Belief,
) -> Option<&'static str> {
    let is_partly_out_of_reach = belief.ledger.counts.shortfall().is_some();
    match (real, said) {
        // A delete that is not answered, or that SQS confirms and does not carry out, looks the
        // same as one that worked.
        (Fate::Kept | Fate::Closed(Status::Left), _)
            if dead.was_received_by_drain && said == fate_if_drained(dead, truth) =>
        {
            Some("a letter was committed as drained, and its delete did not take effect")
        }
        (Fate::Closed(Status::Left), Fate::Kept) if is_partly_out_of_reach => {
            Some("a letter left a FIFO queue that no sweep can see the whole of")
        }
        _ => None,
    }
}

fn excuse_for_no_entry(dead: &DeadLetter) -> Option<&'static str> {
    if dead.may_be_lost_to_reindex {
        return Some("a letter's segment was removed before a migration or a rebuild");
    }
    let is_untouched = dead.departure != Some(Departure::Deleted) && dead.handlings.is_empty();
    (is_untouched && dead.copies.iter().all(|copy| copy.may_be_uncommitted))
        .then_some("a letter was stored by a run that could not commit, and was not reached again")
}

fn check_incident(entry: &IndexEntry, dead: &DeadLetter, belief: &Belief, findings: &mut Findings) {
    let (ledger, id) = (&belief.ledger, entry.incident_id);
    let (kind, description) = (kind_of(&dead.letter.body), ledger.details.descriptions.get(&id));
    let is_described = description.is_some_and(|description| match &description.logged {
        _ if description.is_erased => true,
        Some(logged) => logged.class == Some(error_type_of(&kind)),
        None => description.kind.as_ref() == Some(&kind),
    });
    let is_right = ledger.counts.incidents.get(&id).is_some_and(|incident| match incident.basis {
        // It has letters of every kind, and must claim no cause for any.
        IncidentBasis::NotLookedUp => entry.cause == CauseSource::Pending,
        _ => incident.is_catch_all() || is_described,
    });
    findings.count(
        "letters whose cause was seen in the log",
        usize::from(entry.cause == CauseSource::Seen),
    );
    findings.ensure(entry.cause != CauseSource::Awaited, || {
        format!("silent: {} still awaits its cause", entry.message_id)
    });
    if !is_right {
        let is_forgotten = !ledger.counts.incidents.contains_key(&id);
        let excuse = (is_forgotten && entry.status != Status::Open && dead.may_be_lost_to_reindex)
            .then_some("a closed letter's incident had no segment left to be rebuilt from");
        findings.excuse_or(excuse, || {
            let basis = ledger.counts.incidents.get(&id).map(|incident| &incident.basis);
            format!("misfiled: {entry:?} is of kind {kind}, and in an incident by {basis:?}")
        });
    }
}

fn check_link(entry: &IndexEntry, truth: &Truth, belief: &Belief, findings: &mut Findings) {
    let id = &entry.message_id;
    if let Some(earlier) = &entry.previous_attempt {
        let is_right = truth.letters[&**earlier].recorded_sends().any(|copy| copy == id);
        findings.ensure(is_right, || format!("link: {id} is no copy of {earlier}"));
    }
    let first_copy = truth.letters[id].recorded_sends().next();
    if let Some(next) = first_copy.and_then(|copy| belief.index.get(copy)) {
        findings.ensure(next.previous_attempt.as_deref() == Some(id), || {
            format!("link: {} does not name {id}, which it is a copy of", next.message_id)
        });
    }
}
