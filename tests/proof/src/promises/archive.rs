//! Nothing is lost: a letter is deleted only while S3 holds its copy, and the rest are owned up to.

use super::{
    belief::Belief,
    findings::Findings,
    truth::{ArchivedCopy, Truth},
};

pub fn check_deletes(truth: &Truth, findings: &mut Findings) {
    for trace in &truth.traces {
        for (id, deleted_at) in &trace.deleted {
            let copies = &truth.letters[id].copies;
            let was_there_until = |time| {
                copies.iter().any(|copy: &ArchivedCopy| {
                    copy.is_exact
                        && copy.written_at <= *deleted_at
                        && copy.removed_at.is_none_or(|removed_at| removed_at >= time)
                })
            };
            let was_erased = truth.letters[id].erased_since().is_some_and(|at| at <= *deleted_at);
            if !was_there_until(*deleted_at) && !was_erased {
                // A run reads each segment back once, and S3 cannot make a delete conditional.
                let excuse = was_there_until(trace.started_at)
                    .then_some("a segment was removed during the run that deleted its letter");
                findings.excuse_or(excuse, || {
                    format!("lost: {id} was deleted at {deleted_at} and had no copy")
                });
            }
        }
        findings.count("deletes", trace.deleted.len());
    }
}

pub fn check_reach(truth: &Truth, belief: &Belief, findings: &mut Findings) {
    let queued = truth.letters.iter().filter(|(_, dead)| dead.departure.is_none());
    let unindexed = queued.filter(|(id, _)| !belief.index.contains_key(*id)).count() as u64;
    let owned_up = belief.ledger.counts.not_archived();
    findings.ensure(unindexed <= owned_up, || {
        format!("silent: {unindexed} letters are not archived, and the ledger says {owned_up}")
    });
    let shortfall = belief.ledger.counts.shortfall();
    findings.ensure(shortfall.is_none_or(|it| it.reason.is_limit_of_keep()), || {
        format!("stuck: after an hour of calm, sweeps still fall short: {shortfall:?}")
    });
}
