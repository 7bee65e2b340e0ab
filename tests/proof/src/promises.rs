//! The promises, checked against what really happened.

use std::collections::{BTreeMap, BTreeSet};

use dlo_fake::Departure;
use dlo_model::{
    Letter, Record,
    ledger::{CloseReason, Deed, Ledger},
    plan::ticket::TicketStatus,
};
use dlo_store::Days;
use futures::TryStreamExt;

use crate::{
    Role,
    story::{PRIVATE, Story},
};

type Kept = Result<(), String>;
type Archive = BTreeMap<String, Record<'static>>;

fn ensure(is_kept: bool, broken: impl FnOnce() -> String) -> Kept {
    if is_kept { Ok(()) } else { Err(broken()) }
}

pub async fn check(story: &Story, log: &str) -> Kept {
    let (office, store) = (&story.office, story.office.store());
    let mut archive = Archive::new();
    for key in store.segments(&office.dlq, Days::default()).await.unwrap() {
        let records = store.segment(key).await.unwrap().unwrap().map(Result::unwrap);
        archive.extend(records.map(|it| (it.message_id.to_string(), it)));
    }
    let actions: Vec<_> = store.actions(&office.dlq).await.unwrap().try_collect().await.unwrap();
    let journal = actions.into_iter().flat_map(|(_, it)| {
        if let Deed::Letters(letters) = it.deed { letters } else { Vec::new() }
    });
    let journal: Vec<_> = journal.map(|it| (it.message_id, it.redriven_to.is_some())).collect();
    let (queued, departed) = {
        let mut world = office.cloud.world();
        let queue = world.queue(office.dlq.as_str()).unwrap();
        (queue.letters().cloned().collect::<Vec<_>>(), queue.departures.clone().unwrap())
    };
    let Some(ledger) = office.ledger().await else {
        return ensure(archive.is_empty() && queued.is_empty(), || {
            "lost: there are letters, and no readable ledger".to_owned()
        });
    };

    nothing_is_lost(&archive, &queued, &departed, &ledger)?;
    each_is_counted_once(&archive, &departed, &ledger)?;
    each_incident_is_told(story, &ledger)?;
    nothing_is_redriven_unasked(story, &archive, &journal)?;
    let outside = office.outside.lock().unwrap();
    let tickets =
        outside.issues.iter().flat_map(|it| it.comments.iter().cloned().chain([it.body.text()]));
    let mut said = tickets.chain(outside.messages.iter().cloned()).chain([log.to_owned()]);
    ensure(said.all(|text| !text.contains(PRIVATE)), || {
        "leaked: a payload is in a log, a ticket or chat".to_owned()
    })
}

fn nothing_is_lost(
    archive: &Archive,
    queued: &[Letter],
    departed: &[(Letter, Departure)],
    ledger: &Ledger,
) -> Kept {
    let is_archived =
        |letter: &Letter| archive.get(&letter.message_id).is_some_and(|it| it.body == letter.body);
    for (letter, _) in departed.iter().filter(|(_, how)| *how == Departure::Deleted) {
        ensure(is_archived(letter), || {
            format!("lost: {} was deleted and is not archived", letter.message_id)
        })?;
    }
    let (unarchived, owned_up) =
        (queued.iter().filter(|it| !is_archived(it)).count() as u64, ledger.counts.not_archived());
    ensure(unarchived <= owned_up, || {
        format!("silent: {unarchived} are not archived, and the ledger says {owned_up}")
    })
}

fn each_is_counted_once(
    archive: &Archive,
    departed: &[(Letter, Departure)],
    ledger: &Ledger,
) -> Kept {
    // A letter that was stored just before a crash is counted only when a sweep reaches it again.
    let taken = departed
        .iter()
        .filter(|(it, how)| *how != Departure::Deleted && archive.contains_key(&it.message_id))
        .count();
    let counted =
        usize::try_from(ledger.counts.incidents.values().map(|it| it.letters).sum::<u64>())
            .unwrap();
    let unreached = taken + usize::try_from(ledger.counts.not_archived()).unwrap();
    ensure((archive.len().saturating_sub(unreached)..=archive.len()).contains(&counted), || {
        format!("miscounted: {counted} of {} letters", archive.len())
    })?;
    for (id, it) in &ledger.counts.incidents {
        let fates = it.open() + it.left + it.redriven + it.discarded;
        ensure(fates == it.letters, || {
            format!("miscounted: {id} has {} letters, and {fates} fates", it.letters)
        })?;
    }
    Ok(())
}

fn each_incident_is_told(story: &Story, ledger: &Ledger) -> Kept {
    let outside = story.office.outside.lock().unwrap();
    for (id, incident) in &ledger.counts.incidents {
        let is_withdrawn =
            |status| matches!(status, TicketStatus::Closed(CloseReason::Declined, _));
        let tickets = outside
            .issues
            .iter()
            .filter(|it| it.incident == *id && !is_withdrawn(it.status))
            .count();
        ensure(tickets == 1, || format!("tickets: {id} has {tickets}"))?;
        let name = incident.kind.as_deref().unwrap_or("without diagnosis");
        ensure(outside.messages.iter().any(|it| it.contains(name)), || {
            format!("silent: chat never heard of {id}")
        })?;
    }
    let is_told = ledger.counts.not_archived() == 0
        || outside.messages.iter().any(|it| it.contains("could not be reached"));
    ensure(is_told, || "silent: chat never heard that letters are not archived".to_owned())
}

fn nothing_is_redriven_unasked(
    story: &Story,
    archive: &Archive,
    journal: &[(String, bool)],
) -> Kept {
    let is_of = |body: &str, kinds: &[String]| kinds.iter().any(|kind| body.contains(kind));
    let (mut sent, mut may_repeat) = (Vec::new(), false);
    for (role, link) in story.office.links.borrow().iter() {
        let state = link.state.lock().unwrap();
        may_repeat |= *role == Role::Person && state.was_struck;
        for (_, body) in state.sent.iter().filter(|(url, _)| *url == story.office.source) {
            ensure(*role == Role::Person && is_of(body, &story.redriven), || {
                format!("redriven unasked, by {role:?}")
            })?;
            sent.push(body.clone());
        }
    }
    for (id, was_redriven) in journal {
        let body = archive.get(id).map_or("", |it| &it.body);
        let is_right = if *was_redriven {
            sent.iter().any(|it| it == body)
        } else {
            is_of(body, &story.discarded)
        };
        ensure(is_right, || format!("lost: {id} is closed, and was neither sent nor given up on"))?;
    }
    let recorded = journal.iter().filter(|(_, was_redriven)| *was_redriven).count();
    let is_once = journal.iter().map(|(id, _)| id).collect::<BTreeSet<_>>().len() == journal.len();
    ensure(is_once && (may_repeat || sent.len() == recorded), || {
        format!("repeated: {} sent, {recorded} recorded", sent.len())
    })
}
