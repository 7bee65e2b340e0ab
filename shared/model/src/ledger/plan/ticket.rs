//! What the tracker is owed.

use jiff::Timestamp;

use crate::{
    DAY, IncidentId, Moment,
    ledger::{
        Allowance, CloseReason, Closed, Counts, Incident, Ledger, News, NotifiedState, Research,
        TicketSnapshot, TicketState,
    },
};

pub const QUEUE_TICKETS_PER_HOUR: usize = 10;
pub const STACK_TICKETS_PER_HOUR: usize = 30;
/// For a ticket whose only news is more letters. GitHub allows 500 writes an hour.
const CHECKS_PER_HOUR: usize = 6;
const REOPEN_WITHIN_DAYS: i32 = 30;
/// How long a ticket is remembered after its incident, for a successor to link to.
const REMEMBERED_DAYS: i32 = 365;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Create its ticket, or find the one that an earlier attempt created.
    Open(IncidentId),
    /// Read its ticket, and then [`decide`].
    Check(IncidentId),
    /// The list of incidents that are [`waiting`] is out of date.
    List,
}

/// Largest first.
pub fn due(ledger: &Ledger, now: Timestamp) -> Vec<Step> {
    let Ledger { counts, tickets, .. } = ledger;
    let retry_at = tickets.failure.as_ref().and_then(|failure| failure.retry_at);
    if retry_at.is_some_and(|at| now < at) || counts.is_being_rebuilt() {
        return Vec::new();
    }
    let mut to_open = 0;
    let mut steps = Vec::new();
    for (id, incident) in counts.largest_first() {
        let is_allowed =
            tickets.opened.left(allowance_for(incident, QUEUE_TICKETS_PER_HOUR), now) > to_open;
        match tickets.incidents.get(&id) {
            Some(state) if state.claim.attempt.is_some() => steps.push(Step::Open(id)),
            _ if is_silenced(ledger, id, incident, now) => {}
            Some(state) if state.claim.ticket.is_some() => {
                steps.extend(is_behind(state, counts, incident, now).then_some(Step::Check(id)));
            }
            _ if incident.is_drill() => steps.push(Step::Open(id)),
            _ if is_allowed && wants_ticket(ledger, id, now) => {
                to_open += 1;
                steps.push(Step::Open(id));
            }
            _ => {}
        }
    }
    let waiting = waiting(ledger, now);
    if waiting.len() != tickets.listed.len()
        || waiting.iter().any(|id| !tickets.listed.contains(id))
    {
        steps.push(Step::List);
    }
    steps
}

/// A storm of small incidents uses up the hour's tickets, and must not hide a large one.
pub fn allowance_for(incident: &Incident, per_hour: usize) -> usize {
    if incident.is_promoted { per_hour * 2 } else { per_hour }
}

/// The incidents that the steps which are [`due`] write about.
pub fn incidents_due(ledger: &Ledger, now: Timestamp) -> Vec<IncidentId> {
    let of_step = |step| match step {
        Step::Open(id) | Step::Check(id) => vec![id],
        Step::List => waiting(ledger, now),
    };
    due(ledger, now).into_iter().flat_map(of_step).collect()
}

/// The incidents that should have a ticket and have none, largest first.
pub fn waiting(ledger: &Ledger, now: Timestamp) -> Vec<IncidentId> {
    let ids = ledger.counts.largest_first().into_iter().map(|(id, _)| id);
    ids.filter(|id| wants_ticket(ledger, *id, now)).collect()
}

fn wants_ticket(ledger: &Ledger, id: IncidentId, now: Timestamp) -> bool {
    let state = ledger.tickets.incidents.get(&id);
    // A storm that has been cleared away needs no tickets for hours afterwards.
    let is_moot = |incident: &Incident| {
        let was_listed = state.is_some_and(|state| state.was_listed);
        !incident.has_letters_to_show()
            || incident.merged_into.is_some()
            || is_silenced(ledger, id, incident, now)
            || (incident.open() == 0 && was_listed)
    };
    state.is_none_or(|it| it.claim.ticket.is_none() && it.claim.attempt.is_none())
        && ledger.counts.incidents.get(&id).is_some_and(|incident| !is_moot(incident))
}

fn is_silenced(ledger: &Ledger, id: IncidentId, incident: &Incident, now: Timestamp) -> bool {
    incident.mute_at(now).is_some()
        || ledger.counts.awaits_cause(incident, now)
        || ledger.counts.withheld_by(incident, ledger.ticket_notified(id), now).is_some()
}

fn is_behind(state: &TicketState, counts: &Counts, incident: &Incident, now: Timestamp) -> bool {
    let Some(snapshot) = &state.snapshot else { return true };
    let has_changed = snapshot.lacks_letters_of(incident)
        || (incident.open() > 0 && snapshot.not_archived != counts.not_archived())
        || (state.is_refresh_put_off && state.may_refresh(now));
    !snapshot.notified.news(incident, counts.retention, now).is_empty()
        || (has_changed && state.checks.left(CHECKS_PER_HOUR, now) > 0)
}

impl TicketState {
    /// Whether new counts alone are reason enough to edit the description.
    pub fn may_refresh(&self, now: Timestamp) -> bool {
        self.next_refresh_at.is_none_or(|at| now >= at)
    }
}

/// A ticket as the tracker has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TicketStatus {
    Open,
    Closed(CloseReason, Option<Timestamp>),
    Gone,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    LeaveAlone,
    /// Open another that links to this one.
    Replace,
    Update(Update),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Update {
    pub reopen: bool,
    pub news: Vec<News>,
    /// Letters have come, and the last comment is a day old.
    pub is_still_arriving: bool,
    pub close: Option<CloseReason>,
}

pub fn decide(
    state: &TicketState,
    counts: &Counts,
    incident: &Incident,
    status: TicketStatus,
    may_close: bool,
    now: Timestamp,
) -> Decision {
    let snapshot = last_snapshot(state, counts, incident, now);
    let has_new_letters = snapshot.lacks_letters_of(incident);
    let reopen = match status {
        TicketStatus::Gone if state.was_replaced || incident.merged_into.is_some() => {
            return Decision::LeaveAlone;
        }
        TicketStatus::Gone => return Decision::Replace,
        TicketStatus::Closed(CloseReason::Declined, _) => return Decision::LeaveAlone,
        TicketStatus::Closed(CloseReason::Done, at) => {
            let at = at.unwrap_or(snapshot.at);
            let is_back = has_new_letters
                && incident.last_archived_at >= at
                && counts.withheld_by(incident, None, now).is_none();
            if is_back && now > at.plus(DAY * REOPEN_WITHIN_DAYS) {
                return Decision::Replace;
            }
            is_back
        }
        TicketStatus::Open => false,
    };
    let news = snapshot.notified.news(incident, counts.retention, now);
    let is_open = status == TicketStatus::Open;
    let close = if !is_open || news.is_empty() {
        None
    } else if incident.merged_into.is_some() {
        Some(CloseReason::Declined)
    } else {
        let is_cleared = incident.open() == 0 && !counts.awaits_outcome(incident);
        (is_cleared && (may_close || incident.is_drill())).then_some(CloseReason::Done)
    };
    Decision::Update(Update {
        reopen,
        is_still_arriving: is_open
            && has_new_letters
            && news.is_empty()
            && now >= snapshot.commented_at.plus(DAY),
        close,
        news,
    })
}

/// For a ticket that has turned out to take no comment, as a locked one does not.
pub fn decide_when_locked(
    state: &TicketState,
    incident: &Incident,
    status: TicketStatus,
    update: &Update,
) -> Decision {
    let is_in_use = status == TicketStatus::Open && incident.open() > 0;
    // Many teams lock whatever has been closed for a while, so a return always gets a ticket.
    if update.reopen || (is_in_use && !state.was_replaced) {
        Decision::Replace
    } else {
        Decision::LeaveAlone
    }
}

/// Records that `decision` was carried out.
pub fn record(
    state: &mut TicketState,
    counts: &Counts,
    incident: &Incident,
    status: TicketStatus,
    decision: &Decision,
    now: Timestamp,
) {
    let before = last_snapshot(state, counts, incident, now);
    let mut snapshot = TicketSnapshot {
        commented_at: before.commented_at,
        notified: before.notified,
        ..new_snapshot(counts, incident, now)
    };
    snapshot.notified.record(&before.notified.news(incident, counts.retention, now), incident);
    let closed = |reason, at: Option<_>| {
        // The rate is from before this check, which a flood may have prompted.
        let first_seen = Closed { reason, at: at.unwrap_or(before.at), per_hour: before.per_hour };
        state
            .closed
            .filter(|it| it.reason == reason && at.is_none_or(|at| at == it.at))
            .unwrap_or(first_seen)
    };
    state.closed = match status {
        TicketStatus::Open => None,
        TicketStatus::Closed(reason, at) => Some(closed(reason, at)),
        TicketStatus::Gone => Some(closed(CloseReason::Declined, None)),
    };
    match decision {
        Decision::LeaveAlone => state.is_refresh_put_off = false,
        Decision::Replace => {
            state.was_replaced |= !matches!(status, TicketStatus::Closed(..));
            state.is_refresh_put_off = false;
            state.next_refresh_at = None;
            state.back_since =
                state.closed.take().filter(|it| it.reason == CloseReason::Done).map(|it| it.at);
            state.earlier = std::mem::take(&mut state.claim).ticket;
        }
        Decision::Update(update) => {
            if update.reopen {
                state.back_since = state.closed.take().map(|it| it.at);
            }
            if update.has_comment() {
                snapshot.commented_at = now;
            }
        }
    }
    state.snapshot = Some(snapshot);
    state.checks.spend(now);
}

impl Update {
    pub fn has_comment(&self) -> bool {
        self.reopen || self.is_still_arriving || !self.news.is_empty()
    }
}

/// What a ticket that is written now shows.
pub fn new_snapshot(counts: &Counts, incident: &Incident, now: Timestamp) -> TicketSnapshot {
    TicketSnapshot {
        at: now,
        last_archived_at: incident.last_archived_at,
        letters: incident.arrived(),
        not_archived: counts.not_archived(),
        per_hour: incident.arrivals.busiest_hour(),
        commented_at: now,
        notified: NotifiedState::at_first(incident),
    }
}

fn last_snapshot(
    state: &TicketState,
    counts: &Counts,
    incident: &Incident,
    now: Timestamp,
) -> TicketSnapshot {
    let mut snapshot = state.snapshot.unwrap_or_else(|| new_snapshot(counts, incident, now));
    if !snapshot.notified.is_of(incident) {
        snapshot.notified = NotifiedState::at_first(incident);
    }
    snapshot
}

/// Shrinks what is kept of incidents that have left the ledger, and in the end drops it.
pub fn forget(Ledger { counts, tickets, .. }: &mut Ledger, now: Timestamp) {
    tickets.incidents.retain(|id, state| {
        if counts.incidents.contains_key(id) {
            return true;
        }
        state.research = Research::default();
        state.checks = Allowance::default();
        state.earlier = None;
        state.snapshot.is_some_and(|snapshot| now < snapshot.at.plus(DAY * REMEMBERED_DAYS))
    });
}
