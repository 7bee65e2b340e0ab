//! Which rules apply to an incident, and why it was or was not told.

use jiff::Timestamp;

use super::IncidentView;
use crate::{
    IncidentId, Safe,
    document::Line,
    human,
    ledger::{
        Alert, AlertState, Alerts, AppliedRule, Hold, Ledger, RuleSource, plan::page::severity_of,
    },
    wording::safe::safe,
};

/// A sentence for each place where an incident can be told.
pub struct Delivery {
    pub ticket: Line,
    pub chat: Line,
    pub page: Line,
}

/// Why an incident is not being told, for a list in which there is room for a word.
pub fn quiet_label(ledger: &Ledger, id: IncidentId, now: Timestamp) -> Option<&'static str> {
    let is_muted = ledger.counts.incidents.get(&id)?.mute_at(now).is_some();
    match ledger.hold(id, now) {
        _ if is_muted => Some("muted"),
        Some(Hold::IgnoredId | Hold::IgnoredKind) => Some("ignored"),
        Some(Hold::TooFewLetters) => Some("held back"),
        None => None,
    }
}

impl IncidentView<'_> {
    pub fn delivery(&self, alerts: &Alerts) -> Delivery {
        let profile = &self.ledger.counts.profile;
        let has_tracker = profile.ticket_queue_url.is_some();
        let ticket = self.ticket_or_why_not();
        Delivery {
            ticket: ticket.unwrap_or_else(|| self.not_told("none", has_tracker, "a tracker")),
            chat: match self.ledger.chat_state(self.id) {
                Some(_) => self.told_in_chat(),
                None => self.not_told("not told", profile.has_chat(), "chat"),
            },
            page: self.page_delivery(alerts),
        }
    }

    /// The rule that is keeping it quiet.
    pub(super) fn hold(&self) -> Option<Hold> {
        self.ledger.hold(self.id, self.renderer.now)
    }

    pub(super) fn delivery_facts(&self, alerts: &Alerts) -> Vec<(&'static str, Line)> {
        let Delivery { ticket, chat, page } = self.delivery(alerts);
        let mut facts = vec![("Ticket", ticket), ("Chat", chat), ("Page", page)];
        let rules = self.ledger.counts.profile.rules.applied();
        if rules.is_empty() {
            facts.push(("Rules", Line::new("none, so it is told from its first letter")));
        }
        facts.extend(rules.iter().map(|applied| ("Rule", rule(applied))));
        facts
    }

    /// For an incident that is told with fewer letters than the rules ask for.
    pub(super) fn held_until_now(&self) -> Option<Line> {
        let is_small = self.incident.hold == Some(Hold::TooFewLetters);
        let line = Line::new("its letters are about to expire, though ");
        is_small.then(|| line.then(self.why_held(Hold::TooFewLetters)))
    }

    fn told_in_chat(&self) -> Line {
        match self.hold() {
            Some(hold) => {
                Line::new("told earlier, and quiet now because ").then(self.why_held(hold))
            }
            None => {
                self.held_until_now().map_or(Line::new("told"), |why| Line::new("told: ").then(why))
            }
        }
    }

    fn page_delivery(&self, alerts: &Alerts) -> Line {
        let counts = &self.ledger.counts;
        match (alerts.incidents.get(&self.id), self.incident.hold) {
            (Some(alert), _) => self.alert(alert, alerts.failure.as_deref()),
            _ if !counts.may_wake(self.id, self.incident) => {
                Line::new("none, because a drill pages only with ").code("--page")
            }
            _ if severity_of(counts, self.id, self.incident).is_none() => {
                Line::new("none, because the queue has no severity in ").code("dlo:page")
            }
            (None, Some(hold)) => Line::new("none, because ").then(self.why_held(hold)),
            (None, None) => self.not_told("none", counts.profile.has_pager(), "a pager"),
        }
    }

    fn alert(&self, alert: &Alert, failure: Option<&str>) -> Line {
        let (at, severity) = (human::time(alert.at), Safe::identity(&alert.severity.to_string()));
        let line = Line::new(match alert.state {
            AlertState::Pending => safe!("due since {}, and not delivered yet", at),
            AlertState::Triggered => safe!("sent as {} at {}", severity, at),
            AlertState::Resolved => safe!("sent as {}, and resolved at {}", severity, at),
        });
        let line = if alert.storm.is_some() { line.text(", in a storm's one alert") } else { line };
        match failure.filter(|_| alert.state == AlertState::Pending) {
            Some(failure) => line.text(": ").code(self.renderer.name(failure)),
            None => line,
        }
    }

    fn not_told(&self, verdict: &'static str, is_set_up: bool, service: &'static str) -> Line {
        let (incident, now) = (self.incident, self.renderer.now);
        let why = match self.hold() {
            Some(hold) => self.why_held(hold),
            None if incident.mute_at(now).is_some() => Line::new("it is muted"),
            None if self.ledger.counts.awaits_cause(incident, now) => {
                Line::new("its cause is being looked up")
            }
            None if incident.merged_into.is_some() || !incident.has_letters_to_show() => {
                Line::new("its letters have moved or been erased")
            }
            None if !is_set_up => {
                Line::new(safe!("no stack with {} has swept this queue", service))
            }
            None if incident.open() == 0 => Line::new("no letter is open"),
            None => return Line::new(safe!("{} yet", verdict)),
        };
        Line::new(safe!("{}, because ", verdict)).then(why)
    }

    fn why_held(&self, hold: Hold) -> Line {
        let ignore = Line::default().code("dlo:ignore");
        match hold {
            Hold::IgnoredId => ignore.text(" has its id"),
            Hold::IgnoredKind => ignore.text(" has its kind, and no cause is known"),
            Hold::TooFewLetters => {
                let open = human::count(self.incident.open(), "open letter");
                let least = human::number(self.ledger.counts.profile.rules.min_letters());
                let line = Line::new(safe!("it has {} and ", open)).code("dlo:min-letters");
                line.text(safe!(" is {}", least))
            }
        }
    }
}

fn rule(AppliedRule { tag, value, set_by }: &AppliedRule) -> Line {
    Line::default().code(safe!("{}={}", tag, Safe::identity(value))).text(match set_by {
        RuleSource::Stack => ", the stack's default",
        RuleSource::Tag => ", from the queue's tag",
    })
}
