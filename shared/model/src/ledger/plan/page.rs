//! What the pager is owed.
//!
//! A trigger opens a new alert once a person has resolved the old one. So an alert is triggered
//! once, never to bring it up to date, and again only when its incident comes back.

use jiff::Timestamp;

use super::{chat::awaits_link, storm::SEPARATE_PER_HOUR};
use crate::{
    IncidentId,
    ledger::{Alert, AlertState, Alerts, CloseReason, Counts, Incident, Ledger, Severity},
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Due {
    /// Largest first.
    pub triggers: Vec<(IncidentId, Severity)>,
    pub resolves: Vec<IncidentId>,
}

impl Due {
    pub fn is_empty(&self) -> bool {
        self.triggers.is_empty() && self.resolves.is_empty()
    }
}

pub fn due(ledger: &Ledger, alerts: &Alerts, has_tracker: bool, now: Timestamp) -> Due {
    let mut due = Due::default();
    if ledger.counts.is_being_rebuilt() {
        return due;
    }
    for (id, alert) in &alerts.incidents {
        if alert.is_open() && is_over(&ledger.counts, *id, now) {
            due.resolves.push(*id);
        }
    }
    let wanted = |(id, incident)| {
        let severity = severity_to_trigger(ledger, id, incident, alerts.incidents.get(&id), now)?;
        Some((id, incident, severity))
    };
    let wanted: Vec<_> = ledger.counts.largest_first().into_iter().filter_map(wanted).collect();
    // A storm's page links to no ticket, and its first incidents must not page one by one.
    let may_wait = has_tracker && wanted.len() <= SEPARATE_PER_HOUR;
    for (id, incident, severity) in wanted {
        if !(may_wait && awaits_link(&ledger.tickets, id, incident, now)) {
            due.triggers.push((id, severity));
        }
    }
    due
}

/// Nothing, if this incident pages nobody.
pub fn severity_of(counts: &Counts, id: IncidentId, incident: &Incident) -> Option<Severity> {
    let of_drill = incident.is_drill().then_some(Severity::Critical);
    counts.profile.rules.severity().or(of_drill).filter(|_| counts.may_wake(id, incident))
}

fn is_over(counts: &Counts, id: IncidentId, now: Timestamp) -> bool {
    counts.incidents.get(&id).is_none_or(|incident| {
        incident.mute_at(now).is_some()
            || incident.is_ignored()
            || (incident.open() == 0 && !counts.has_unfinished_redrive(incident))
    })
}

fn severity_to_trigger(
    Ledger { counts, tickets, .. }: &Ledger,
    id: IncidentId,
    incident: &Incident,
    alert: Option<&Alert>,
    now: Timestamp,
) -> Option<Severity> {
    if is_over(counts, id, now) {
        return None;
    }
    if let Some(alert) = alert.filter(|alert| alert.state == AlertState::Pending) {
        return Some(alert.severity);
    }
    let ticket = tickets.incidents.get(&id);
    let closed = ticket.and_then(|state| state.closed);
    // Letters that came during a mute were expected, and do not page when it ends.
    let muted_until = incident.mute.as_ref().and_then(|mute| mute.until);
    let is_quiet = incident.open() == 0
        || incident.hold.is_some()
        || counts.awaits_cause(incident, now)
        || closed.is_some_and(|closed| closed.reason == CloseReason::Declined)
        || muted_until.is_some_and(|until| incident.last_archived_at < until);
    let is_new_or_back = alert.is_none_or(|alert| {
        if alert.is_open() {
            // Whoever closed the ticket has probably resolved the alert too.
            ticket.and_then(|state| state.back_since) > Some(alert.at)
        } else {
            Some(incident.last_archived_at) > alert.silenced_through
        }
    });
    severity_of(counts, id, incident).filter(|_| is_new_or_back && !is_quiet)
}

impl Alerts {
    /// Notes that the alerts of these incidents have come to `state`.
    pub fn record(
        &mut self,
        ledger: &Ledger,
        ids: &[IncidentId],
        state: AlertState,
        at: Timestamp,
    ) {
        for id in ids {
            let Some(incident) = ledger.counts.incidents.get(id) else {
                self.incidents.remove(id);
                continue;
            };
            // The tracker's clock, which dated the closing, may be ahead of ours.
            let back_since = ledger.tickets.incidents.get(id).and_then(|it| it.back_since);
            if let Some(alert) = self.incidents.get_mut(id) {
                alert.state = state;
                alert.at = back_since.map_or(at, |since| since.max(at));
                let is_silenced = state == AlertState::Resolved && incident.open() > 0;
                alert.silenced_through = is_silenced.then_some(incident.last_archived_at);
            }
        }
        self.incidents
            .retain(|id, alert| alert.is_open() || ledger.counts.incidents.contains_key(id));
    }
}
