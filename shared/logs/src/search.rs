//! The stages of a search, cheapest first. Each serves every letter before the next begins, and
//! shares the calls that are left equally among its runs of letters.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use jiff::SignedDuration;

use crate::{
    by_time::{self, NoAnswer},
    caller::{Caller, Share},
    evidence::{ErrorSearch, IdSearch},
    hits::Window,
    reader::{CutShort, READ_MAX_PAGES, Read, Reader, WhenLong},
    request::Search,
    result::{Lookup, Searched},
    runs::{Limits, Run, runs},
    scan,
    span::Span,
    targets::{LetterIndex, Target, Targets},
    verdict::Verdicts,
    volume::PageTime,
};

/// Enough to keep up the pace when a call takes a second.
const RUNS_AT_ONCE: usize = 5;
/// A run can finish nothing with less. When there are too many runs, the oldest wait.
const MIN_SHARE: u32 = 8;
/// One pattern holds this many message ids.
const LETTERS_PER_SCAN: usize = 25;
/// Reading a window whole is worth one more page for so many letters.
const LETTERS_PER_PAGE: usize = 10;
const MIN_WHOLE_PAGES: u32 = 4;
/// The time that a log is taken to need for a page when it has not shown, and the most.
const SLOWEST_PAGE_TIME: PageTime = SignedDuration::from_secs(60);
const UNKNOWN_PAGE_TIME: PageTime = SignedDuration::from_secs(5);
const SURVEY_SPREAD_PAGES: i32 = 4;
/// Letters whose whole windows are worth searching as one.
const PERIOD: Limits =
    Limits { gap: SignedDuration::from_mins(10), spread: SignedDuration::MAX, members: usize::MAX };

pub async fn run(search: Search<'_>, caller: &Caller<'_>) -> Searched {
    let targets = Targets::of(&search);
    let reader = Reader::new(search, caller, &targets);
    if let Some(page_time) = read_small_windows(&reader).await {
        scan_for_ids(&reader, Window::Expected, page_time).await;
        survey_receives(&reader, page_time).await;
        scan_for_errors(&reader, page_time).await;
        scan_for_ids(&reader, Window::Whole, page_time).await;
    } else {
        // A late attempt is looked for beyond the end of a letter's window.
        survey_receives(&reader, SLOWEST_PAGE_TIME).await;
    }
    let evidence = reader.evidence();
    let verdicts = Verdicts::new(&search, &targets, &evidence);
    let lookups: Vec<_> = targets.all.iter().map(|target| verdicts.lookup(target)).collect();
    let is_unfinished = lookups.iter().any(|lookup| matches!(lookup, Lookup::Unfinished));
    Searched {
        lookups,
        error_types: evidence.error_types(),
        log_contents: verdicts.log_contents(),
        trouble: caller.trouble().filter(|_| is_unfinished),
    }
}

/// Reads each window whole if that takes only a few pages. If one takes more, says how busy it is.
async fn read_small_windows(reader: &Reader<'_>) -> Option<PageTime> {
    let periods = runs(reader.targets.all.iter().map(|it| (it.windows.whole, it)), PERIOD);
    let mut attempts = Vec::new();
    let fair_share = share(reader, periods.len());
    for Run { span, members } in periods {
        attempts.push(async move {
            let earned = u32::try_from(members.len() / LETTERS_PER_PAGE).unwrap_or(READ_MAX_PAGES);
            let mut share = Share((MIN_WHOLE_PAGES + earned).min(READ_MAX_PAGES).min(fair_share));
            let read = Read {
                span: span.joined(by_time::FIRST_DELAYS.after(span.from)),
                streams: Vec::new(),
                sought: members.iter().map(|target| target.index).collect(),
                page_time: SLOWEST_PAGE_TIME,
                when_long: WhenLong::GiveUpEarly,
            };
            if let Err(CutShort(page_time)) = reader.read(read, &mut share).await {
                return Some(page_time.unwrap_or(UNKNOWN_PAGE_TIME).min(SLOWEST_PAGE_TIME));
            }
            for target in members {
                let known = &mut reader.evidence().letters[target.index];
                known.id_search = IdSearch::Complete;
                known.error_search = ErrorSearch::Complete;
            }
            None
        });
    }
    together(attempts).await.into_iter().flatten().min()
}

async fn scan_for_ids(reader: &Reader<'_>, window: Window, page_time: PageTime) {
    let mut letters = match window {
        Window::Expected => reader.targets.all.iter().collect(),
        Window::Whole => unexplained(reader, Earlier::Doubted),
    };
    letters.retain(|it| reader.evidence().letters[it.index].id_search != IdSearch::Complete);
    let gap = match window {
        Window::Expected => page_time,
        Window::Whole => PERIOD.gap,
    };
    let limits = Limits { gap, spread: SignedDuration::MAX, members: LETTERS_PER_SCAN };
    let runs = runs(letters.into_iter().map(|it| (window.of(&it.windows), it)), limits);
    let calls = share(reader, runs.len());
    let scan = |run| scan::for_ids(reader, run, window, page_time, Share(calls));
    together(runs.into_iter().map(scan).collect()).await;
}

/// Reads every stream at the moments when letters that no id has placed were received.
async fn survey_receives(reader: &Reader<'_>, page_time: PageTime) {
    let spread = page_time.saturating_mul(SURVEY_SPREAD_PAGES);
    let limits = Limits { gap: page_time, spread, members: usize::MAX };
    let mut asked = HashSet::new();
    for _ in 0..by_time::MAX_ROUNDS {
        let mut needed = surveys_needed(reader);
        needed.retain(|need| asked.insert(*need));
        if needed.is_empty() {
            break;
        }
        let runs = runs(needed, limits);
        let calls = share(reader, runs.len());
        let survey = |Run { span, .. }| async move {
            let (streams, sought) = Default::default();
            let read = Read { span, streams, sought, page_time, when_long: WhenLong::GiveUpEarly };
            // A survey that is cut short leaves its letters unfinished.
            reader.read(read, &mut Share(calls)).await.ok();
        };
        together(runs.into_iter().map(survey).collect()).await;
    }
}

fn surveys_needed(reader: &Reader<'_>) -> Vec<(Span, LetterIndex)> {
    let evidence = reader.evidence();
    let verdicts = Verdicts::new(&reader.search, reader.targets, &evidence);
    let need = |target: &Target<'_>| {
        let known = &evidence.letters[target.index];
        if known.last_attempt.is_some() || known.payload_error.is_some() {
            return None;
        }
        let Err(NoAnswer::NeedsSurvey(span)) = verdicts.suspects(target) else { return None };
        Some((span, target.index))
    };
    reader.targets.all.iter().filter_map(need).collect()
}

async fn scan_for_errors(reader: &Reader<'_>, page_time: PageTime) {
    let mut letters = unexplained(reader, Earlier::Accepted);
    letters
        .retain(|it| reader.evidence().letters[it.index].error_search == ErrorSearch::Incomplete);
    let runs = runs(letters.into_iter().map(|it| (it.windows.whole, it)), PERIOD);
    let calls = share(reader, runs.len());
    let scan = |run| scan::for_errors(reader, run, page_time, Share(calls));
    together(runs.into_iter().map(scan).collect()).await;
}

/// Whether the error of an attempt that may not be the last explains a letter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Earlier {
    Accepted,
    Doubted,
}

fn unexplained<'a>(reader: &Reader<'a>, earlier: Earlier) -> Vec<&'a Target<'a>> {
    let evidence = reader.evidence();
    let verdicts = Verdicts::new(&reader.search, reader.targets, &evidence);
    let is_unexplained = |target: &&Target<'_>| {
        let has_attempt = evidence.letters[target.index].last_attempt.is_some();
        (earlier == Earlier::Doubted && has_attempt)
            || !matches!(verdicts.lookup(target), Lookup::Found(_))
    };
    reader.targets.all.iter().filter(is_unexplained).collect()
}

fn share(reader: &Reader<'_>, runs: usize) -> u32 {
    let runs = u32::try_from(runs.max(1)).unwrap_or(u32::MAX);
    (reader.caller.calls_in_reach() / runs).max(MIN_SHARE)
}

async fn together<T>(steps: Vec<impl Future<Output = T>>) -> Vec<T> {
    stream::iter(steps).buffer_unordered(RUNS_AT_ONCE).collect().await
}
