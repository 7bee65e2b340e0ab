//! A report's figures, from index entries whose times are chosen.

use dlo_model::{
    DAY, HOUR, Moment,
    examples::{self, NOW},
    ledger::{
        IndexEntry, Ledger, Status,
        report::{Figures, Period, QueueReport, Tally},
    },
};
use jiff::SignedDuration;

fn ledger() -> Ledger {
    examples::ledger(&[(r#"{"type":"OrderPlaced"}"#, 1)])
}

/// Its times are in hours before now.
fn entry(sent: i32, closed: Option<(Status, i32)>) -> IndexEntry {
    let id = *ledger().counts.incidents.keys().next().expect("it has one");
    IndexEntry {
        status: closed.map_or(Status::Open, |(status, _)| status),
        closed_at: closed.map(|(_, hours)| NOW.plus(HOUR * -hours)),
        ..IndexEntry::new(&sent.to_string(), examples::segment(), id, NOW.plus(HOUR * -sent))
    }
}

/// They must not depend on which letters share a page.
fn figures(entries: &[IndexEntry]) -> Figures {
    let (ledger, week) = (ledger(), Period::week_before(NOW));
    let in_pages_of = |size| {
        let tallies = entries.chunks(size).map(|page| Tally::of(page, &ledger.counts, week, NOW));
        QueueReport::new(&ledger, tallies.sum(), week).figures
    };
    assert_eq!(serde_json::json!(in_pages_of(1)), serde_json::json!(in_pages_of(entries.len())));
    in_pages_of(1)
}

fn causes(figures: &Figures) -> (u64, u64, Option<SignedDuration>) {
    (figures.new_causes, figures.returning_causes, figures.time_to_resolution.longest())
}

#[test]
fn a_cause_is_new_once_and_returns_only_after_none_was_open() {
    let resolved_long_ago = entry(500, Some((Status::Redriven, 490)));
    let still_open = entry(200, None);
    let this_week = || entry(30, Some((Status::Discarded, 10)));
    assert_eq!(causes(&figures(&[this_week()])), (1, 0, Some(HOUR * 20)));
    assert_eq!(causes(&figures(&[resolved_long_ago, this_week()])), (0, 1, Some(HOUR * 20)));
    assert_eq!(causes(&figures(&[still_open, this_week()])), (0, 0, None));
}

#[test]
fn a_redrive_that_came_back_resolved_nothing() {
    let first = entry(50, Some((Status::Returned, 40)));
    // A FIFO letter is dated anew when it is dead-lettered, some time after its redrive.
    let second = IndexEntry {
        previous_attempt: Some("50".into()),
        ..entry(39, Some((Status::Redriven, 5)))
    };
    let figures = figures(&[second, first]);
    assert_eq!(causes(&figures), (1, 0, Some(HOUR * 45)));
    assert_eq!((figures.statuses.letters, figures.sent_back, figures.came_back), (1, 2, 1));
}

#[test]
fn letters_that_aged_count_in_the_week_in_which_they_aged() {
    let figures =
        figures(&[entry(360, Some((Status::Aged, 24))), entry(900, Some((Status::Aged, 564)))]);
    assert_eq!((figures.statuses.letters, figures.aged_unhandled), (0, 1));
    assert_eq!(causes(&figures), (0, 0, None));
}

#[test]
fn an_erasure_does_not_turn_a_letter_that_aged_into_one_that_was_resolved() {
    let erased = entry(360, Some((Status::Erased, 24)));
    let figures = figures(&[IndexEntry { closed_as: Some(Status::Aged), ..erased }]);
    assert_eq!((figures.aged_unhandled, causes(&figures)), (1, (0, 0, None)));
}

#[test]
fn a_kept_letter_expires_with_its_queues_retention() {
    assert_eq!(ledger().counts.retention, DAY * 14);
    let figures = figures(&[entry(7 * 24 + 1, None), entry(7 * 24 - 1, None)]);
    assert_eq!((figures.open_now, figures.expiring, figures.statuses.letters), (2, 1, 1));
}
