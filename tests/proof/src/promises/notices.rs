//! Each incident has one ticket, is told in chat and pages, and no payload leaves the account.

use dlo_model::ledger::{
    CloseReason, Counts, Incident, IncidentBasis, LedgerDocument, keys, plan::ticket::TicketStatus,
};

use super::{belief::Belief, findings::Findings};
use crate::{
    stack::{Alert, BUCKET, Issue, Stack},
    story::PRIVATE,
};

pub fn check_told(stack: &Stack, belief: &Belief, findings: &mut Findings) {
    let (published, ledger) = (stack.published.lock().unwrap(), &belief.ledger);
    let has_heard = |text: &str| published.messages.iter().any(|it| it.contains(text));
    let stands = |it: &&Issue| !matches!(it.status, TicketStatus::Closed(CloseReason::Declined, _));
    for (id, incident) in &ledger.counts.incidents {
        let tickets =
            published.issues.iter().filter(stands).filter(|it| it.incident == *id).count();
        // Its letters can all move to other incidents, or be erased, before anyone is told of it.
        // `counts` checks that it really has none.
        if tickets == 0 && !incident.has_letters_to_show() {
            continue;
        }
        let was_listed = ledger.tickets.incidents.get(id).is_some_and(|state| state.was_listed);
        if tickets == 0 && was_listed && incident.open() == 0 {
            findings.count("incidents that were cleared while a storm's list had them", 1);
            continue;
        }
        findings.ensure(tickets == 1, || {
            format!(
                "tickets: {id} has {tickets}, for {} letters by {:?}",
                incident.letters, incident.basis
            )
        });
        let name = match incident.basis {
            IncidentBasis::NotLookedUp => "not looked up",
            _ => ledger.details.descriptions[id].kind.as_deref().unwrap_or("without diagnosis"),
        };
        let has_no_name = ledger.details.descriptions[id].is_erased;
        findings.ensure(!incident.has_letters_to_show() || has_no_name || has_heard(name), || {
            format!("silent: chat never heard of {id}")
        });
    }
    findings.ensure(ledger.counts.not_archived() == 0 || has_heard("could not be reached"), || {
        "silent: chat never heard that letters are not archived".to_owned()
    });
}

/// Whatever is open and not muted has woken someone, and no alert outlasts its incident.
pub fn check_paged(stack: &Stack, belief: &Belief, findings: &mut Findings) {
    let (published, counts) = (stack.published.lock().unwrap(), &belief.ledger.counts);
    let open: Vec<_> = published.alerts.iter().filter(|alert| alert.is_open).collect();
    let is_storm_open = open.iter().any(|alert| alert.key.contains("storm"));
    let is_muted = |it: &Incident| it.mute_at(stack.cloud.now()).is_some();
    let is_live =
        |it: &Incident| !is_muted(it) && (it.open() > 0 || counts.has_unfinished_redrive(it));
    for (id, _) in counts.incidents.iter().filter(|(_, it)| it.open() > 0 && !is_muted(it)) {
        let is_paged = open.iter().any(|alert| alert.key.ends_with(&id.to_string()));
        findings.ensure(is_paged || is_storm_open, || format!("pages: no alert is open for {id}"));
    }
    for Alert { key, .. } in open {
        let mut its_incidents = (counts.incidents.iter())
            .filter(|(id, _)| key.contains("storm") || key.ends_with(&id.to_string()));
        findings.ensure(its_incidents.any(|(_, incident)| is_live(incident)), || {
            format!("pages: {key} is not resolved")
        });
    }
    let storms = published.alerts.iter().filter(|alert| alert.key.contains("storm")).count();
    findings.count("pages", published.alerts.len());
    findings.count("pages of storms", storms);
}

pub fn check_privacy(stack: &Stack, log: &str, findings: &mut Findings) {
    let published = stack.published.lock().unwrap();
    let mut texts = vec![("the log", log.to_owned())];
    texts.extend(published.messages.iter().map(|message| ("chat", message.clone())));
    texts.extend(published.alerts.iter().map(|alert| ("a page", alert.text.clone())));
    for issue in &published.issues {
        texts.push(("a ticket", issue.body.text() + &issue.comments.concat()));
    }
    let key = keys::document((&stack.dlq).into(), Counts::NAME);
    if let Some(counts) = stack.cloud.world().get(BUCKET, &key).unwrap() {
        texts.push(("the counts", String::from_utf8_lossy(&counts.bytes).into_owned()));
    }
    for (place, text) in texts {
        findings.ensure(!text.contains(PRIVATE), || format!("leaked: a payload is in {place}"));
    }
}
