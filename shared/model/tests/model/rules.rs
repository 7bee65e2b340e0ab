//! What a queue's rules hold back, and when they let go.

use dlo_model::{
    DAY, HOUR, MINUTE,
    alarm::Alarm,
    examples,
    ledger::plan::{
        alarm,
        chat::{self, Change, Notice},
        ticket,
    },
    ledger::{CloseReason, Hold, IncidentBasis, News},
};
use serde_json::json;

use crate::story::{Story, profile};

const TEN: [(&str, &str); 1] = [("dlo:min-letters", "10")];

fn is_quiet(story: &mut Story) -> bool {
    ticket::due(&story.ledger, story.now).is_empty() && story.chat().is_empty()
}

fn told_of_ten() -> Story {
    let mut story = Story::tagged(&TEN, 10);
    story.open();
    assert_eq!(story.chat(), [Change::New]);
    story
}

fn purge(story: &mut Story) {
    let incident = story.incident();
    incident.left += incident.kept;
    story.empty();
    story.after(MINUTE, 0);
}

#[test]
fn the_tenth_letter_is_told_with_its_ticket_however_late_it_comes() {
    let mut story = Story::tagged(&TEN, 1);
    assert!(is_quiet(story.after(DAY, 8)));
    assert_eq!(story.after(DAY, 1).chat(), [], "it waits for the link");
    story.open();
    assert_eq!(story.chat(), [Change::New]);
}

#[test]
fn what_has_been_told_is_told_to_its_end() {
    let mut story = told_of_ten();
    (story.incident().kept, story.incident().left) = (3, 7);
    story.after(HOUR, 0).notifies_both(News::Left { letters: 7 });
    purge(&mut story);
    story.notifies_both(News::Left { letters: 3 });
}

#[test]
fn a_stray_letter_brings_nothing_back() {
    let mut story = told_of_ten();
    purge(&mut story);
    story.notifies_both(News::Left { letters: 10 });
    story.close(CloseReason::Done);
    assert!(is_quiet(story.after(DAY, 1)));
    assert!(story.after(DAY, 9).update().unwrap().reopen);
    assert_eq!(story.chat(), [Change::Back]);
}

#[test]
fn a_stray_letter_is_told_before_it_expires() {
    let mut story = Story::tagged(&TEN, 1);
    assert!(is_quiet(story.after(DAY * 11, 0)));
    story.after(DAY, 0).open();
    assert_eq!(story.ledger.hold(story.id, story.now), None);
    let notices = chat::due(&story.ledger, true, story.now);
    assert_eq!(notices[0], Notice::About(story.id, Change::New));
}

#[test]
fn lifting_a_rule_tells_what_is_open_and_not_what_is_over() {
    for rule in [TEN, [("dlo:ignore", "Paid")]] {
        let [mut open, mut over] = [1, 1].map(|letters| Story::tagged(&rule, letters));
        purge(&mut over);
        for story in [&mut open, &mut over] {
            story.ledger.counts.profile = profile(&[]);
            story.after(HOUR, 0);
        }
        assert_eq!([is_quiet(&mut open), is_quiet(&mut over)], [false, true], "{rule:?}");
    }
}

#[test]
fn an_ignored_kind_stays_quiet_to_the_end_but_not_once_the_log_has_its_cause() {
    let mut story = Story::tagged(&[("dlo:ignore", "paid")], 1);
    assert!(is_quiet(story.after(DAY * 13, 500)));

    let found = (examples::letter(r#"{"type":"Paid"}"#), examples::finding("KeyError: 'iban'"));
    let with_cause = examples::sweep_with_log(&mut story.ledger, &[found], story.now)[0];
    let holds = [story.id, with_cause].map(|id| story.ledger.hold(id, story.now));
    assert_eq!(holds, [Some(Hold::IgnoredKind), None]);
}

#[test]
fn the_stacks_alarms_wait_for_a_cause_and_count_what_is_about_to_expire() {
    let is_actionable = |story: &Story| {
        let counts = &story.ledger.counts;
        counts.is_actionable(&counts.incidents[&story.id], story.now)
    };
    let mut few = Story::tagged(&TEN, 9);
    assert!(!is_actionable(&few));
    assert!(is_actionable(few.after(DAY * 13, 0)));

    let mut many = Story::tagged(&TEN, 10);
    assert!(is_actionable(&many));
    many.ledger.counts.incidents.get_mut(&many.id).unwrap().basis = IncidentBasis::Awaited;
    assert!(!is_actionable(&many));
}

#[test]
fn only_the_stacks_own_depth_alarm_follows_the_rules() {
    let is_news = |name: &str, story: &Story| {
        let alarm = Alarm::read(&json!({"AlarmName": name, "NewStateValue": "ALARM"})).unwrap();
        alarm::is_news(&alarm, Some(&story.ledger.counts), story.now)
    };
    let [few, many] = [9, 10].map(|letters| Story::tagged(&TEN, letters));
    assert!(!is_news("orders-dlq-not-empty", &few));
    assert!(is_news("orders-dlq-not-empty", &many) && is_news("orders-dlq-is-deep", &few));
}

#[test]
fn a_bad_tag_is_told_once_and_again_if_it_changes() {
    let mut story = Story::begin();
    for value in ["loud", "louder"] {
        story.ledger.counts.profile = profile(&[("dlo:page", value)]);
        assert_eq!(story.notices(), [Notice::Tags]);
    }
}

#[test]
fn a_summary_mentions_once_and_a_drill_nobody() {
    let mut story = Story::tagged(&[("dlo:mention", "here")], 1);
    let summary = Notice::Summary(vec![(story.id, Change::Back); 9]);
    assert_eq!(summary.mentions(&story.ledger.counts).len(), 1);
    story.incident().basis = IncidentBasis::Drill;
    assert_eq!(summary.mentions(&story.ledger.counts), []);
}
