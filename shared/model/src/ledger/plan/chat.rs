//! What chat is owed.

use jiff::{SignedDuration, Timestamp};

use crate::{
    DAY, IncidentId, Moment,
    ledger::{
        ChatState, CloseReason, Counts, Incident, Ledger, Mention, News, NotifiedState,
        ShortfallNotice, Tickets,
    },
};

/// How long a notice waits for `open-ticket` before it goes out regardless.
pub const TICKET_WAIT: SignedDuration = SignedDuration::from_mins(2);
pub const DIGEST_INTERVAL: SignedDuration = SignedDuration::from_hours(7 * 24);
/// More than this at once, or than the next in an hour, go into one summary.
const SEPARATE_AT_ONCE: usize = 5;
const SEPARATE_PER_HOUR: usize = 15;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    New,
    /// It was announced before it had a ticket.
    Ticketed,
    Back,
    /// It was muted or declined at this rate an hour, and now comes ten times as fast.
    Surged {
        from: u64,
    },
    News(Vec<News>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    About(IncidentId, Change),
    Summary(Vec<(IncidentId, Change)>),
    Shortfall,
    /// Some of the queue's tags have no effect.
    Tags,
    /// This queue has waited a week. The digest itself covers the whole stack.
    Digest,
}

impl Notice {
    /// The incidents whose evidence it needs. The digest reads its own.
    pub fn incidents(&self) -> Vec<IncidentId> {
        match self {
            Self::About(id, _) => vec![*id],
            Self::Summary(changes) => changes.iter().map(|(id, _)| *id).collect(),
            Self::Shortfall | Self::Tags | Self::Digest => Vec::new(),
        }
    }

    /// Whom it mentions: the queue's people, for an incident that is new or back.
    pub fn mentions<'c>(&self, counts: &'c Counts) -> &'c [Mention] {
        let wakes = |id: &IncidentId, change: &Change| {
            let is_live = |it: &Incident| it.open() > 0 && counts.may_wake(*id, it);
            matches!(change, Change::New | Change::Back)
                && counts.incidents.get(id).is_some_and(is_live)
        };
        let is_waking = match self {
            Self::About(id, change) => wakes(id, change),
            Self::Summary(changes) => changes.iter().any(|(id, change)| wakes(id, change)),
            Self::Shortfall | Self::Tags | Self::Digest => false,
        };
        if is_waking { counts.profile.rules.mentions() } else { &[] }
    }
}

pub fn due(ledger: &Ledger, has_tracker: bool, now: Timestamp) -> Vec<Notice> {
    if ledger.counts.is_being_rebuilt() {
        return Vec::new();
    }
    let (mut changes, mut waiting) = (Vec::new(), 0);
    for (id, incident) in ledger.counts.largest_first() {
        match change(ledger, id, incident, now) {
            Some(_) if has_tracker && awaits_ticket(ledger, id, incident, now) => waiting += 1,
            change => changes.extend(change.map(|it| (id, it))),
        }
    }
    let room = SEPARATE_AT_ONCE.min(ledger.chat.posted.left(SEPARATE_PER_HOUR, now)).max(1);
    let mut notices = match changes.len() + waiting {
        all if all <= room => changes.into_iter().map(|(id, it)| Notice::About(id, it)).collect(),
        _ if waiting > 0 => Vec::new(),
        _ => vec![Notice::Summary(changes)],
    };
    // The notice of a new incident has the tags' problems in it.
    let has_new = notices.iter().any(|notice| matches!(notice, Notice::About(_, Change::New)));
    if !has_new && waiting == 0 && has_untold_problems(ledger) {
        notices.push(Notice::Tags);
    }
    notices.extend(shortfall_is_news(ledger, now).then_some(Notice::Shortfall));
    notices.extend(digest_is_due(ledger, now).then_some(Notice::Digest));
    notices
}

fn change(ledger: &Ledger, id: IncidentId, incident: &Incident, now: Timestamp) -> Option<Change> {
    let state = ledger.tickets.incidents.get(&id);
    let posted = ledger.chat_state(id);
    let hold = ledger.counts.withheld_by(incident, posted.map(|it| &it.notified), now);
    if hold.is_some() || ledger.counts.awaits_cause(incident, now) {
        return None;
    }

    if incident.merged_into.is_some() {
        let news = posted?.notified.news(incident, ledger.counts.retention, now);
        return (!news.is_empty()).then_some(Change::News(news));
    }

    let declined = state.and_then(|it| it.closed).filter(|it| it.reason == CloseReason::Declined);
    if let Some(quiet_at) =
        incident.mute_at(now).map(|it| it.per_hour).or(declined.map(|it| it.per_hour))
    {
        let from = quiet_at.max(posted.map_or(0, |it| it.surge_per_hour)).max(1);
        let has_surged = incident.arrivals.busiest_hour() >= from.saturating_mul(10);
        return has_surged.then_some(Change::Surged { from });
    }

    let back_since = state.and_then(|it| it.back_since);
    let Some(posted) = posted else {
        if !incident.has_letters_to_show() {
            return None;
        }
        return Some(if back_since.is_some() { Change::Back } else { Change::New });
    };
    let has_returned =
        posted.notified.cleared_with.is_some_and(|letters| incident.arrived() > letters);
    let news = posted.notified.news(incident, ledger.counts.retention, now);
    // Letters that come back from a redrive are told as its outcome.
    let is_of_redrive = ledger.counts.awaits_outcome(incident)
        || news.iter().any(|it| matches!(it, News::Outcome { .. }));
    if (has_returned && !is_of_redrive) || back_since > posted.back_at {
        return Some(Change::Back);
    }
    if posted.is_owed_link && ledger.tickets.ticket(id).is_some() {
        return Some(Change::Ticketed);
    }
    (!news.is_empty() && !incident.is_drill()).then_some(Change::News(news))
}

/// Whether `open-ticket` is about to bring a link, or to find the ticket closed.
fn awaits_ticket(
    Ledger { tickets, .. }: &Ledger,
    id: IncidentId,
    incident: &Incident,
    now: Timestamp,
) -> bool {
    if incident.mute_at(now).is_some() {
        return false;
    }
    let state = tickets.incidents.get(&id).filter(|state| state.claim.ticket.is_some());
    let Some(snapshot) = state.and_then(|state| state.snapshot) else {
        return awaits_link(tickets, id, incident, now);
    };
    let is_recent = |at: Timestamp| now < at.plus(TICKET_WAIT);
    tickets.failure.is_none()
        && snapshot.lacks_letters_of(incident)
        && is_recent(incident.last_archived_at)
        && !is_recent(snapshot.at)
}

/// Whether the incident has no ticket, and is about to get one.
pub(super) fn awaits_link(
    tickets: &Tickets,
    id: IncidentId,
    incident: &Incident,
    now: Timestamp,
) -> bool {
    let is_listed = tickets.incidents.get(&id).is_some_and(|state| state.was_listed);
    let due_since = incident.released_at.unwrap_or(incident.opened_at);
    tickets.ticket(id).is_none()
        && tickets.failure.is_none()
        && !is_listed
        && now < due_since.plus(TICKET_WAIT)
}

fn has_untold_problems(Ledger { counts, chat, .. }: &Ledger) -> bool {
    counts.profile.problems.iter().any(|problem| !chat.problems.contains(problem))
}

fn shortfall_is_news(ledger: &Ledger, now: Timestamp) -> bool {
    let Some(shortfall) = ledger.counts.shortfall().filter(|it| it.is_confirmed()) else {
        return false;
    };
    ledger.chat.shortfall.is_none_or(|posted| {
        now >= posted.at.plus(DAY)
            || shortfall.not_archived >= posted.not_archived.saturating_mul(10)
    })
}

fn digest_is_due(Ledger { counts, chat, .. }: &Ledger, now: Timestamp) -> bool {
    let open = counts.incidents.values().filter(|it| it.open() > 0);
    let oldest = open.map(|it| it.opened_at).min();
    oldest.is_some_and(|at| now >= at.max(chat.digest_at.unwrap_or(at)).plus(DIGEST_INTERVAL))
}

/// Records that `notice` was posted at `at`, perhaps starting `thread`.
pub fn record(ledger: &mut Ledger, notice: &Notice, thread: Option<String>, at: Timestamp) {
    match notice {
        Notice::About(id, change) => {
            let is_owed_link = ledger.tickets.ticket(*id).is_none();
            if let Some(posted) = record_change(ledger, *id, change, at) {
                posted.is_owed_link = is_owed_link
                    && (posted.is_owed_link || matches!(change, Change::New | Change::Back));
                posted.thread = posted.thread.take().or(thread);
            }
            ledger.chat.posted.spend(at);
        }
        Notice::Summary(changes) => {
            for (id, change) in changes {
                if let Some(posted) = record_change(ledger, *id, change, at) {
                    posted.is_owed_link = false;
                }
            }
        }
        Notice::Shortfall => {
            ledger.chat.shortfall =
                Some(ShortfallNotice { at, not_archived: ledger.counts.not_archived() });
        }
        Notice::Digest => ledger.chat.digest_at = Some(at),
        Notice::Tags => {}
    }
    let problems = &ledger.counts.profile.problems;
    if matches!(notice, Notice::Tags | Notice::About(_, Change::New)) {
        ledger.chat.problems.clone_from(problems);
    }
    ledger.chat.problems.retain(|told| problems.contains(told));
    ledger.chat.incidents.retain(|id, _| ledger.counts.incidents.contains_key(id));
}

fn record_change<'l>(
    ledger: &'l mut Ledger,
    id: IncidentId,
    change: &Change,
    at: Timestamp,
) -> Option<&'l mut ChatState> {
    let incident = ledger.counts.incidents.get(&id)?;
    let first = ChatState {
        notified: NotifiedState::at_first(incident),
        is_owed_link: false,
        thread: None,
        back_at: None,
        surge_per_hour: 0,
    };
    let posted = ledger.chat.incidents.entry(id).or_insert_with(|| first.clone());
    if !posted.notified.is_of(incident) {
        *posted = first;
    }
    match change {
        Change::New | Change::Ticketed => {}
        Change::Back => {
            // The tracker's clock, which dated the closing, may be ahead of ours.
            posted.back_at =
                ledger.tickets.incidents.get(&id).and_then(|it| it.back_since).max(Some(at));
            posted.notified.letters = incident.letters;
            posted.notified.cleared_with = None;
        }
        Change::Surged { .. } => posted.surge_per_hour = incident.arrivals.busiest_hour(),
        Change::News(news) => posted.notified.record(news, incident),
    }
    Some(posted)
}
