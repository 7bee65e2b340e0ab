//! What the ledger alone can tell of an incident, however many letters it has.

use dlo_model::{
    IncidentId,
    ledger::{Handling, Ledger},
};
use jiff::Timestamp;

use super::{Milestone, TimelineEvent};

/// Oldest first. It has the latest redrives and discards, and a whole timeline has them all.
pub fn recent_events(ledger: &Ledger, id: IncidentId) -> Vec<TimelineEvent> {
    let Some(incident) = ledger.counts.incidents.get(&id) else { return Vec::new() };
    let muted = incident.mute.iter().map(|it| (it.at, Milestone::Muted { by: it.by.clone() }));
    let finished = incident.finished_at.map(|at| (at, Milestone::NoneOpen));
    let moments = moments_of_ledger(ledger, id).into_iter().chain(muted).chain(finished);
    let mut events: Vec<_> =
        moments.map(|(at, what)| TimelineEvent { at, what, letters: None }).collect();
    events.extend(incident.handlings.iter().flat_map(events_of));
    events.sort_by(|one, other| (one.at, &one.what).cmp(&(other.at, &other.what)));
    events
}

/// The ledger does not say when letters came back, so their return has the redrive's own time.
fn events_of(handling: &Handling) -> Vec<TimelineEvent> {
    let (by, job) = (handling.by.clone(), handling.job);
    let what = match handling.redriven_to.clone() {
        Some(to) => Milestone::Redriven { by, to, job },
        None => Milestone::Discarded { by },
    };
    let counted =
        [(what, handling.letters), (Milestone::Returned { job }, handling.returns.total())];
    (counted.into_iter())
        .filter(|(_, letters)| *letters > 0)
        .map(|(what, letters)| TimelineEvent { at: handling.at, what, letters: Some(letters) })
        .collect()
}

pub(super) fn moments_of_ledger(ledger: &Ledger, id: IncidentId) -> Vec<(Timestamp, Milestone)> {
    let Some(incident) = ledger.counts.incidents.get(&id) else { return Vec::new() };
    let consumer = ledger.details.descriptions.get(&id).and_then(|it| it.consumer.as_ref());
    let deployed = consumer.and_then(|consumer| {
        let function = consumer.function.as_ref()?;
        Some((function.deployed_at?, Milestone::Deployed { function: function.name.clone() }))
    });
    let state = ledger.tickets.incidents.get(&id);
    let opened = state.and_then(|state| {
        let url = state.claim.ticket.as_ref()?.url.clone();
        Some((state.claim.created_at?, Milestone::TicketOpened { url }))
    });
    let closed_at = state.and_then(|state| state.closed.map(|it| it.at).or(state.back_since));
    let all = [
        deployed,
        Some((incident.first_sent_at, Milestone::FirstLetterSent)),
        Some((incident.opened_at, Milestone::Noticed)),
        (incident.arrived() > 1).then_some((incident.last_sent_at, Milestone::LastLetterSent)),
        opened,
        closed_at.map(|at| (at, Milestone::TicketClosed)),
    ];
    all.into_iter().flatten().collect()
}
