//! The table in docs/trackers.md, row by row, with a clock that the test moves.

use dlo_model::{
    DAY, HOUR, MINUTE, Moment,
    examples::{self, NOW},
    ledger::plan::{
        chat::{self, Change, Notice},
        ticket::{Decision, TicketStatus, Update},
    },
    ledger::{CloseReason, Handling, Mute, News},
};
use jiff::Timestamp;

use crate::story::Story;

#[test]
fn more_letters_refresh_the_ticket_comment_daily_and_leave_chat_quiet() {
    let mut story = Story::begin();
    let commented: Vec<_> =
        (0..8).map(|_| story.after(HOUR * 7, 1).update().unwrap().has_comment()).collect();
    assert_eq!(commented, [false, false, false, true, false, false, false, true]);
    assert_eq!(story.chat(), []);
}

#[test]
fn a_steady_stream_is_refreshed_six_times_an_hour() {
    let mut story = Story::begin();
    assert_eq!((0..30).filter(|_| story.after(MINUTE, 1).update().is_some()).count(), 6);
}

#[test]
fn tenfold_growth_is_news_each_time() {
    let mut story = Story::begin();
    assert_eq!(story.after(MINUTE, 44).update().unwrap().news, []);
    story.after(MINUTE, 1).notifies_both(News::Grew { from: 5 });
    story.after(MINUTE, 450).notifies_both(News::Grew { from: 50 });
}

#[test]
fn a_redrive_is_reported_once_and_closes_only_by_choice() {
    for may_close in [false, true] {
        let mut story = Story::begin();
        story.empty();
        story.incident().handlings.push(Handling {
            is_under_way: false,
            by: "ana".into(),
            at: NOW,
            letters: 5,
            redriven_to: None,
            job: None,
            returns: dlo_model::ledger::Returns::default(),
            concluded_at: None,
        });
        let news = vec![News::Handled { after: Timestamp::UNIX_EPOCH }];
        let update = Update {
            news: news.clone(),
            close: may_close.then_some(CloseReason::Done),
            ..Update::default()
        };
        assert_eq!(story.decide(may_close), Some(Decision::Update(update)));
        assert_eq!((story.chat(), story.update()), (vec![Change::News(news)], None));
        story.after(HOUR, 1).update();
        assert_eq!(story.chat(), [Change::Back]);
    }
}

#[test]
fn letters_that_leave_one_by_one_are_reported_at_the_first_and_the_last() {
    let mut story = Story::begin();
    let mut changes = Vec::new();
    for _ in 0..5 {
        story.incident().kept -= 1;
        story.incident().left += 1;
        changes.extend(story.chat());
    }
    assert_eq!(changes, [1, 4].map(|letters| Change::News(vec![News::Left { letters }])));
}

#[test]
fn expiry_is_warned_of_once_two_days_ahead() {
    let mut story = Story::begin();
    assert_eq!(story.after(DAY * 11, 0).update(), None);
    story.after(DAY, 0).notifies_both(News::Expiring);
    assert_eq!((story.after(DAY, 0).update(), story.chat()), (None, vec![]));
}

#[test]
fn a_ticket_closed_as_done_is_reopened_within_30_days_and_then_replaced() {
    let mut story = Story::begin();
    story.empty();
    story.after(HOUR, 0).close(CloseReason::Done);
    assert!(story.after(DAY * 29, 1).update().unwrap().reopen);
    assert_eq!(story.chat(), [Change::Back]);

    story.empty();
    story.after(HOUR, 0).close(CloseReason::Done);
    assert_eq!(story.after(DAY * 31, 1).decide(false), Some(Decision::Replace));
    story.open();
    assert!(story.ledger.tickets.incidents[&story.id].earlier.is_some());
    assert_eq!(story.chat(), [Change::Back]);
}

#[test]
fn letters_from_before_the_closing_reopen_nothing() {
    let mut story = Story::begin();
    story.after(MINUTE, 1).after(MINUTE, 0).close(CloseReason::Done);
    assert!(!story.update().unwrap().reopen);
}

#[test]
fn a_declined_incident_is_quiet_until_it_comes_ten_times_as_fast() {
    let mut story = Story::begin();
    story.close(CloseReason::Declined);
    for _ in 0..20 {
        assert_eq!(story.after(HOUR, 8).decide(false), Some(Decision::LeaveAlone));
        assert_eq!(story.chat(), []);
    }
    assert_eq!(story.after(HOUR, 50).decide(false), Some(Decision::LeaveAlone));
    assert_eq!(story.chat(), [Change::Surged { from: 5 }]);
    story.after(HOUR, 60).decide(false);
    assert_eq!(story.chat(), []);
}

#[test]
fn a_mute_holds_until_it_ends_or_the_rate_rises_tenfold() {
    let mut story = Story::begin();
    story.incident().mute =
        Some(Mute { by: "ana".into(), at: NOW, until: Some(NOW.plus(DAY)), per_hour: 5 });
    assert_eq!((story.after(HOUR, 49).update(), story.chat()), (None, vec![]));
    assert_eq!(
        (story.after(HOUR, 50).update(), story.chat()),
        (None, vec![Change::Surged { from: 5 }])
    );
    story.after(DAY, 0).notifies_both(News::Grew { from: 5 });
}

#[test]
fn a_ticket_that_is_gone_is_replaced_once() {
    let mut story = Story::begin();
    story.status = TicketStatus::Gone;
    assert_eq!(story.after(HOUR, 1).decide(false), Some(Decision::Replace));
    story.open();
    story.status = TicketStatus::Gone;
    assert_eq!(story.after(HOUR, 1).decide(false), Some(Decision::LeaveAlone));
}

#[test]
fn a_digest_is_due_weekly_while_anything_is_open() {
    let mut story = Story::begin();
    let mut is_due = |days| story.after(DAY * days, 0).notices().contains(&Notice::Digest);
    assert_eq!([6, 1, 6, 1].map(&mut is_due), [false, true, false, true]);
    story.empty();
    assert_eq!(story.after(DAY * 7, 0).notices(), []);
}

#[test]
fn with_no_word_from_the_tracker_chat_waits_two_minutes() {
    let ledger = examples::ledger(&[("{}", 1)]);
    assert_eq!(
        [1, 2].map(|minutes| chat::due(&ledger, true, NOW.plus(MINUTE * minutes)).len()),
        [0, 1]
    );
}
