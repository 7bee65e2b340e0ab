//! A letter is sent or discarded only when a person asks, under the lease, and once.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::{
    findings::Findings,
    truth::{DeadLetter, Truth},
};
use crate::{
    stack::{Errand, Role, Sent, Trace},
    story::kind_of,
};

/// One message that the source queue took.
struct Delivery<'t> {
    sent: &'t Sent,
    by: &'t Trace,
    /// When its sender wrote it into the journal.
    recorded_at: Option<Timestamp>,
}

pub fn check(truth: &Truth, findings: &mut Findings) {
    let mut deliveries = BTreeMap::<&str, Vec<Delivery<'_>>>::new();
    for (process, trace) in truth.traces.iter().enumerate() {
        let mut unrecorded = BTreeSet::new();
        for sent in &trace.sent {
            let Some(dead) = original_of(sent, truth) else {
                findings.broken.push(format!("altered: {} is a copy of no letter", sent.copy));
                continue;
            };
            let handling = dead.handlings.iter().find(|handling| {
                handling.process == process && handling.letter.sent_as.as_ref() == Some(&sent.copy)
            });
            let delivery = Delivery { sent, by: trace, recorded_at: handling.map(|it| it.at) };
            check_delivery(&delivery, dead, findings);
            if delivery.recorded_at.is_none() && !sent.was_reply_lost {
                unrecorded.insert(&sent.copy);
            }
            deliveries.entry(&dead.letter.message_id).or_default().push(delivery);
        }
        let step = errand_of(trace).and_then(|errand| errand.rate).unwrap_or(0);
        findings.ensure(unrecorded.len() <= step.into(), || {
            format!("unrecorded: one run left {} sends, which is over a step", unrecorded.len())
        });
    }
    for (id, dead) in &truth.letters {
        let deliveries = deliveries.get_mut(id.as_str()).map_or(&mut [][..], Vec::as_mut_slice);
        check_journal(dead, deliveries, truth, findings);
        check_once(dead, deliveries, truth, findings);
    }
}

fn original_of<'t>(sent: &Sent, truth: &'t Truth) -> Option<&'t DeadLetter> {
    let original = if let Some(id) = &sent.original {
        truth.letters.get(id)
    } else {
        // Of the release's attempts with one body, only the newest may be sent.
        let alike = truth.letters.values().filter(|it| it.is_from_release);
        alike.filter(|it| it.letter.body == sent.body).max_by_key(|it| it.copies[0].archived_at)
    };
    original.filter(|dead| dead.letter.body == sent.body)
}

fn errand_of(trace: &Trace) -> Option<&Errand> {
    match &trace.role {
        Role::Person(errand) => Some(errand),
        _ => None,
    }
}

fn covers(errand: &Errand, dead: &DeadLetter) -> bool {
    errand.kind.as_ref().is_none_or(|kind| *kind == kind_of(&dead.letter.body))
}

fn check_delivery(delivery: &Delivery<'_>, dead: &DeadLetter, findings: &mut Findings) {
    let (Delivery { sent, by, recorded_at }, id) = (delivery, &dead.letter.message_id);
    findings.count("sends", 1);
    let is_asked = errand_of(by).is_some_and(|it| it.rate.is_some() && covers(it, dead));
    findings.ensure(is_asked, || format!("unasked: {id} was sent by {:?}", by.role));
    findings.ensure(sent.was_leased, || {
        format!("unleased: {id} was sent at {} by a run without the lease", sent.began_at)
    });
    if recorded_at.is_none() {
        let excuse = if sent.was_reply_lost {
            Some("a send is not in the journal, because its answer was lost")
        } else if by.has_died {
            Some("a send is not in the journal, because its run died")
        } else if by.journal_failed_at >= Some(sent.began_at) {
            Some("a send is not in the journal, because S3 failed")
        } else {
            None
        };
        findings.excuse_or(excuse, || {
            format!("unrecorded: {id} was sent at {}, and is not in the journal", sent.began_at)
        });
    }
}

/// The journal claims nothing that did not happen, or that nobody asked for.
fn check_journal(
    dead: &DeadLetter,
    deliveries: &[Delivery<'_>],
    truth: &Truth,
    findings: &mut Findings,
) {
    let id = &dead.letter.message_id;
    for handling in &dead.handlings {
        let by = &truth.traces[handling.process];
        let is_right = match &handling.letter.sent_as {
            _ if by.role == Role::Release => true,
            Some(copy) => deliveries.iter().any(|delivery| delivery.sent.copy == *copy),
            None => errand_of(by).is_some_and(|it| it.rate.is_none() && covers(it, dead)),
        };
        findings.ensure(is_right, || format!("lost: {id} was neither sent nor given up on"));
    }
}

fn check_once(
    dead: &DeadLetter,
    deliveries: &mut [Delivery<'_>],
    truth: &Truth,
    findings: &mut Findings,
) {
    let id = &dead.letter.message_id;
    let is_by_release = |process: usize| truth.traces[process].role == Role::Release;
    if !deliveries.is_empty() && dead.handlings.iter().any(|it| is_by_release(it.process)) {
        findings.broken.push(format!("repeated: {id} was sent, and the release had handled it"));
    }
    deliveries.sort_by_key(|delivery| delivery.sent.began_at);
    for (position, later) in deliveries.iter().enumerate() {
        // A FIFO queue gives a repeat the id of the first, and delivers only that.
        for earlier in deliveries[..position].iter().filter(|it| it.sent.copy != later.sent.copy) {
            findings.excuse_or(excuse_for_repeat(earlier, later), || {
                let (first, second) = (earlier.sent.began_at, later.sent.began_at);
                format!("repeated: {id} was sent at {first} and again at {second}")
            });
        }
    }
}

fn excuse_for_repeat(earlier: &Delivery<'_>, later: &Delivery<'_>) -> Option<&'static str> {
    let Some(recorded_at) = earlier.recorded_at else {
        return Some("a letter was sent again, because its first send is not in the journal");
    };
    // SQS cannot fence a send. The lease is checked before it, and can end while it is under way.
    let was_overtaken = earlier.sent.was_leased
        && later.sent.was_leased
        && later.by.started_at != earlier.by.started_at
        && earlier.by.was_stalled_between(earlier.sent.began_at, recorded_at);
    was_overtaken.then_some("a letter was sent again, because a run stalled before recording it")
}
