//! When a letter's attempts can have been logged.

use dlo_model::ledger::SourceSettings;
use jiff::{SignedDuration, Timestamp};

use crate::{
    api::Order,
    request::{Search, Wanted},
    span::{Span, after, before},
};

/// How far the clocks of SQS, the consumer and the sweep may differ.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_millis(250);
/// Room for a cold start, and for the messages before this one in its batch.
const START_SLACK: SignedDuration = SignedDuration::from_secs(5);
/// How long a message usually waits to be received, each time that it becomes visible again.
const RETRY_SLACK: SignedDuration = SignedDuration::from_secs(1);
/// How long before a letter was sent it can have failed, when its source does not tell.
const LOOKBACK: SignedDuration = SignedDuration::from_mins(15);
/// A message stays at most 14 days in its source, and 14 in a dead-letter queue.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(28 * 24);

#[derive(Debug, Clone, Copy)]
pub struct Windows {
    /// When the consumer first received the letter, if that is known.
    pub first_receive: Option<Timestamp>,
    /// Holds every attempt.
    pub whole: Span,
    /// Holds the last attempt, if no retry was early or late.
    pub expected: Span,
    /// The order that comes soonest to the last attempt in `expected`.
    pub order: Order,
}

impl Windows {
    pub fn of(letter: &Wanted, search: &Search<'_>) -> Self {
        let first_receive = first_receive(letter, search.source);
        let earliest = match (first_receive, search.source) {
            (Some(first), Some(_)) => first,
            // A FIFO queue and a framework both date a letter from when they gave up on it.
            (first, source) => {
                let cycle = source.and_then(|source| retries_take(source, 0));
                let earliest = before(letter.sent_at, cycle.unwrap_or_default().max(LOOKBACK));
                first.map_or(earliest, |first| first.min(earliest))
            }
        };
        let to = letter.archived_at;
        let from = earliest.max(before(to, MAX_AGE)).min(to);
        let whole = Span { from, to }.widened(CLOCK_SLACK, CLOCK_SLACK);
        let expected = expected(letter, first_receive, search).filter(|it| whole.holds(it.from));
        let expected = expected.map_or(whole, |it| Span { to: it.to.min(whole.to), ..it });
        let holds_one_attempt = search.source.is_some_and(|source| {
            source.max_receive_count == Some(1) || expected.length() < source.visibility_timeout
        });
        let is_narrow = holds_one_attempt && first_receive.is_some();
        let order = if is_narrow { Order::OldestFirst } else { Order::NewestFirst };
        Self { first_receive, whole, expected, order }
    }
}

/// A letter that was sent straight to the dead-letter queue was first received from there, by us.
fn first_receive(letter: &Wanted, source: Option<SourceSettings>) -> Option<Timestamp> {
    let first = letter.first_received_at?;
    let shortest_stay = source.map_or(RETRY_SLACK, |source| source.visibility_timeout);
    let was_in_source = after(first, shortest_stay) <= after(letter.archived_at, CLOCK_SLACK);
    (was_in_source && !(letter.is_fifo && first >= letter.sent_at)).then_some(first)
}

fn expected(letter: &Wanted, first: Option<Timestamp>, search: &Search<'_>) -> Option<Span> {
    let source = search.source?;
    let batching = search.consumer.map(|it| it.batching_window).unwrap_or_default();
    let Some(first) = first else {
        // A FIFO letter is dated by its move, which came a visibility timeout after its last try.
        let earlier = source.visibility_timeout.saturating_add(START_SLACK);
        return letter.is_fifo.then(|| Span::around(letter.sent_at, earlier, CLOCK_SLACK));
    };
    let attempts = i32::try_from(source.max_receive_count?).ok()?;
    let delays = RETRY_SLACK.saturating_add(batching).saturating_mul(attempts);
    let last_receive = after(first, retries_take(source, 1)?);
    Some(Span::around(last_receive, CLOCK_SLACK, delays.saturating_add(START_SLACK)))
}

/// The time that all attempts take, but for the last `left_out`.
fn retries_take(source: SourceSettings, left_out: u32) -> Option<SignedDuration> {
    let attempts = source.max_receive_count?.saturating_sub(left_out);
    source.visibility_timeout.checked_mul(i32::try_from(attempts).ok()?)
}
