//! When an alert is triggered and resolved, and when many share one.

use dlo_model::{
    DAY, HOUR, MINUTE, Moment,
    examples::NOW,
    ledger::{
        Alert, AlertState, Alerts, CloseReason, Incident, Mute, Severity, Storms, plan::page,
    },
};

use crate::story::{Story, profile};

const PAGES: (&str, &str) = ("dlo:page", "error");

struct Paged {
    story: Story,
    alerts: Alerts,
}

impl Paged {
    /// An incident of five letters that has paged.
    fn begin(tags: &[(&str, &str)]) -> Self {
        let mut paged = Self { story: Story::tagged(tags, 5), alerts: Alerts::default() };
        assert_eq!(paged.sent(), None, "it waits for the link");
        paged.story.open();
        assert_eq!(paged.sent(), Some(AlertState::Triggered));
        paged
    }

    /// Does what is due, and checks that nothing is then due again.
    fn sent(&mut self) -> Option<AlertState> {
        let Story { ledger, id, now, .. } = &self.story;
        let due = page::due(ledger, &self.alerts, true, *now);
        let state = match (&due.triggers[..], &due.resolves[..]) {
            ([], []) => return None,
            ([(_, severity)], []) => {
                let pending = Alert::pending(*severity, None, *now);
                self.alerts.incidents.insert(*id, pending);
                AlertState::Triggered
            }
            ([], [_]) => AlertState::Resolved,
            _ => panic!("one incident has {due:?}"),
        };
        self.alerts.record(ledger, &[*id], state, *now);
        assert!(page::due(ledger, &self.alerts, true, *now).is_empty());
        Some(state)
    }

    fn after_an_hour(&mut self, letters: usize) -> Option<AlertState> {
        self.story.after(HOUR, letters);
        self.sent()
    }
}

#[test]
fn letters_that_came_during_a_mute_do_not_page_when_it_ends() {
    let mut paged = Paged::begin(&[PAGES]);
    let until = Some(NOW.plus(MINUTE * 90));
    paged.story.incident().mute = Some(Mute { by: "ana".into(), at: NOW, until, per_hour: 5 });
    assert_eq!(paged.sent(), Some(AlertState::Resolved));
    assert_eq!(
        [500, 0, 1].map(|it| paged.after_an_hour(it)),
        [None, None, Some(AlertState::Triggered)]
    );
}

#[test]
fn a_return_pages_only_with_enough_letters() {
    let mut paged = Paged::begin(&[PAGES, ("dlo:min-letters", "5")]);
    paged.story.incident().kept = 1;
    assert_eq!(paged.after_an_hour(0), None, "one letter keeps it open");
    paged.story.empty();
    assert_eq!(paged.after_an_hour(0), Some(AlertState::Resolved));
    assert_eq!([4, 1].map(|it| paged.after_an_hour(it)), [None, Some(AlertState::Triggered)]);
}

#[test]
fn a_letter_that_is_told_for_its_expiry_wakes_nobody() {
    let story = Story::tagged(&[PAGES, ("dlo:min-letters", "5")], 1);
    assert!(page::due(&story.ledger, &Alerts::default(), false, NOW.plus(DAY * 13)).is_empty());
}

#[test]
fn a_reopened_ticket_pages_again_and_a_declined_one_does_not() {
    let mut paged = Paged::begin(&[PAGES]);
    paged.story.after(HOUR, 0).close(CloseReason::Done);
    assert!(paged.story.after(HOUR, 1).update().unwrap().reopen);
    assert_eq!(paged.sent(), Some(AlertState::Triggered));

    paged.story.empty();
    assert_eq!(paged.sent(), Some(AlertState::Resolved));
    paged.story.close(CloseReason::Declined);
    paged.story.after(HOUR, 1).decide(false);
    assert_eq!(paged.sent(), None);
}

#[test]
fn an_alert_is_resolved_though_its_rule_or_its_incident_has_gone() {
    let mut paged = Paged::begin(&[PAGES]);
    paged.story.ledger.counts.profile = profile(&[]);
    assert_eq!(paged.after_an_hour(1), None);
    paged.story.ledger.counts.incidents.clear();
    assert_eq!(paged.sent(), Some(AlertState::Resolved));
    assert!(paged.alerts.incidents.is_empty());
}

#[test]
fn a_storm_hides_no_other_severity_no_large_cause_and_no_later_storm() {
    let incident = Story::begin().incident().clone();
    let large = Incident { is_promoted: true, ..incident.clone() };
    let mut storms = Storms::default();
    let mut place = |queue: &str, incident: &Incident, severity, at_once, minutes| {
        storms.place(
            &queue.parse().unwrap(),
            incident,
            severity,
            at_once,
            NOW.plus(MINUTE * minutes),
        )
    };
    let storm = place("a", &incident, Severity::Warning, 6, 0);
    assert!(storm.is_some());
    assert_eq!(place("a", &incident, Severity::Warning, 1, 30), storm);
    assert_eq!(place("a", &incident, Severity::Critical, 1, 30), None);
    assert_eq!(place("a", &large, Severity::Warning, 9, 30), None);

    let one_by_one =
        ["b", "c", "d", "e", "f", "g"].map(|it| place(it, &incident, Severity::Warning, 1, 40));
    assert_eq!(one_by_one, [None, None, None, None, storm, storm]);
    let later = place("a", &incident, Severity::Warning, 6, 61);
    assert!(later.is_some() && later != storm);
}
