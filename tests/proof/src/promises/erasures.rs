//! Only what a person asks for is erased, it stays erased, and in the end nothing is left of it.

use std::{collections::BTreeSet, io::Read};

use dlo_fake::ListedVersion;
use dlo_model::ledger::{IndexEntry, keys};
use flate2::read::GzDecoder;
use regex::Regex;

use super::{
    belief::Belief,
    findings::Findings,
    truth::{DeadLetter, Truth, records_in},
};
use crate::{
    stack::{BUCKET, Erasure, Role, Stack},
    story::PRIVATE,
};

pub fn check(stack: &Stack, truth: &Truth, belief: &Belief, findings: &mut Findings) {
    for (id, dead) in truth.letters.iter().filter(|(_, dead)| dead.erasure.is_some()) {
        findings.ensure(was_asked_for(dead, truth), || format!("unasked: {id} was erased"));
        let is_hidden = belief.index.get(id).is_some_and(IndexEntry::is_erased)
            && !belief.listed.contains_key(id);
        findings.ensure(is_hidden, || format!("back: {id} was erased, and the index disagrees"));
        let may_be_out_of_reach = belief.ledger.counts.shortfall().is_some();
        findings.ensure(dead.departure.is_some() || may_be_out_of_reach, || {
            format!("remains: {id} was erased, and is still in the queue")
        });
    }
    check_not_archived_again(truth, findings);
    check_not_sent(truth, findings);
    check_bucket(stack, truth, belief, findings);
}

/// The attempts of one letter have one body.
fn was_asked_for(dead: &DeadLetter, truth: &Truth) -> bool {
    let asked = dead.erasure.as_ref().map(|erasure| &truth.traces[erasure.process].role);
    match asked {
        Some(Role::Eraser(Erasure::Text(text))) => {
            Regex::new(text).unwrap().is_match(&dead.letter.body)
        }
        Some(Role::Eraser(Erasure::MessageId(id))) => {
            truth.letters[id].letter.body == dead.letter.body
        }
        _ => false,
    }
}

fn check_not_archived_again(truth: &Truth, findings: &mut Findings) {
    for trace in &truth.traces {
        for record in trace.segments.iter().flat_map(records_in) {
            let (id, dead) = (&record.message_id, &truth.letters[record.message_id.as_ref()]);
            if dead.erased_since().is_some_and(|at| at < trace.started_at) {
                // Nothing may stop a letter from being archived, and the next erasure removes it.
                let excuse = (trace.journal_failed_at.is_some()).then_some(
                    "an erased letter was archived by a run that could not read the journal",
                );
                findings
                    .excuse_or(excuse, || format!("back: {id} was archived after it was erased"));
            }
        }
    }
}

/// A run reads the journal whenever it writes a step there, so only the step under way can go on.
fn check_not_sent(truth: &Truth, findings: &mut Findings) {
    for trace in &truth.traces {
        for sent in &trace.sent {
            let Some(id) = &sent.original else { continue };
            let Some(erasure) = &truth.letters[id].erasure else { continue };
            let is_between = |at| erasure.at < at && at < sent.began_at;
            let could_know =
                is_between(trace.started_at) || trace.journal.iter().any(|it| is_between(it.at));
            findings.ensure(!could_know, || format!("sent: {id} was sent after it was erased"));
            findings.count("erased letters that had been sent", 1);
        }
    }
}

fn check_bucket(stack: &Stack, truth: &Truth, belief: &Belief, findings: &mut Findings) {
    let note = Regex::new(&format!(r"{PRIVATE} \d+")).unwrap();
    let notes_of =
        |dead: &DeadLetter| note.find(&dead.letter.body).map(|it| it.as_str().to_owned());
    let is_erased = |id: &str| belief.index.get(id).is_some_and(IndexEntry::is_erased);
    let (erased, others): (Vec<_>, Vec<_>) =
        truth.letters.iter().partition(|(id, _)| is_erased(id));
    if erased.is_empty() {
        return;
    }
    // A letter that was sent twice has a copy that the journal does not tie to it.
    let others: BTreeSet<_> = others.into_iter().filter_map(|(_, dead)| notes_of(dead)).collect();
    let gone = erased.into_iter().filter_map(|(_, dead)| notes_of(dead));
    let gone: BTreeSet<_> = gone.filter(|note| !others.contains(note)).collect();

    let mut world = stack.cloud.world();
    for ListedVersion { key, version, is_latest } in
        world.bucket(BUCKET).unwrap().versions_under("")
    {
        let Some(object) = &version.object else { continue };
        let mut text = String::new();
        if GzDecoder::new(&object.bytes[..]).read_to_string(&mut text).is_err() {
            text = String::from_utf8_lossy(&object.bytes).into_owned();
        }
        let Some(left) = note.find_iter(&text).find(|found| gone.contains(found.as_str())) else {
            continue;
        };
        let is_by_stalled_run = (truth.traces.iter())
            .any(|trace| !trace.stalls.is_empty() && trace.ledger_keys.contains(key));
        let excuse = (is_by_stalled_run && !is_latest && !keys::is_segment(key))
            .then_some("a run that had stalled stored an erased sample, in a version that expires");
        findings.excuse_or(excuse, || format!("remains: `{}` is in {key}", left.as_str()));
    }
}
