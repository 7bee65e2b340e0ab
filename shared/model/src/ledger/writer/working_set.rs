//! Which pages of the index a job must read.

use std::{cmp::Reverse, collections::BTreeSet};

use jiff::{SignedDuration, Timestamp};

use crate::{
    DAY, HOUR, Moment,
    ledger::{Counts, PageNumber, PageSummary, Pages},
};

/// How many letters are recognised after they have gone, because SQS can return a deleted one.
pub const RECENT_WINDOW: usize = 20_000;
/// Between the laptop that timed a redrive and SQS, which timed its copies.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(15);

/// The pages with letters that a receive may bring, and the last page, which new letters join.
pub fn for_receiving(pages: &Pages, counts: &Counts, now: Timestamp) -> BTreeSet<PageNumber> {
    let oldest_possible = counts.oldest_possible_sent_at(now);
    // A count that lags can make letters seem to have left. The next sweeps find them again.
    let last_sweep_at = counts.last_sweep.as_ref().map_or(now, |last| last.finished_at);
    let may_not_have_left = |page: &PageSummary| {
        page.newest_left_sent_at > Some(oldest_possible)
            && page.written_at.plus(HOUR) > last_sweep_at
    };
    let mut wanted: BTreeSet<_> = (pages.iter())
        .filter(|(_, page)| page.queued > 0 || may_not_have_left(page))
        .map(|(number, _)| *number)
        .collect();

    let mut newest_first: Vec<_> = pages.iter().collect();
    newest_first.sort_by_key(|(_, page)| Reverse((page.departure_order, &page.name)));
    let mut gone = 0;
    for (number, page) in newest_first {
        if gone >= RECENT_WINDOW || page.written_at < oldest_possible {
            break;
        }
        gone += page.gone();
        wanted.insert(*number);
    }
    wanted.extend(pages.keys().next_back());
    wanted
}

/// Whether a new letter that was sent at `sent_at` can be the return of one on this page.
pub fn may_have_original(page: &PageSummary, sent_at: Timestamp, counts: &Counts) -> bool {
    // SQS keeps the time of a letter's send, but dates a FIFO letter anew when it moves it.
    let delay = if counts.queue_arn.name().is_fifo() { DAY * 14 } else { CLOCK_SKEW };
    page.redriven_between.is_some_and(|(first, last)| {
        (first.plus(-CLOCK_SKEW)..=last.plus(delay)).contains(&sent_at)
    })
}
