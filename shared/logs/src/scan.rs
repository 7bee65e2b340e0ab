//! Has Logs find the lines that name letters, or errors, and then reads around them.

use std::collections::HashSet;

use dlo_model::causes::log::{ERROR_TERMS, LogEvent, read_stream};

use crate::{
    api::{Event, Filter, Order},
    caller::{Share, Stop},
    evidence::{ErrorSearch, IdSearch},
    hits::{Hits, Window},
    pattern,
    reader::Reader,
    runs::Run,
    span::Span,
    targets::Target,
    volume::PageTime,
};

/// How many of a scan's errors are read for their types.
const ERRORS_SAMPLED: usize = 500;

/// Looks for the last attempt of each letter of the run.
pub async fn for_ids(
    reader: &Reader<'_>,
    run: Run<&Target<'_>>,
    window: Window,
    page_time: PageTime,
    mut share: Share,
) {
    let patterns = pattern::any_of(run.members.iter().flat_map(|it| it.ids.iter().copied()));
    let mut hits = Hits::new(&run.members, |target| &target.ids, window);
    let can_go_forward = matches!(window, Window::Expected)
        && run.members.iter().all(|target| target.windows.order == Order::OldestFirst);
    let order = if can_go_forward { Order::OldestFirst } else { Order::NewestFirst };
    let scanned = scan(reader, &patterns, run.span, order, &mut share, |events| {
        events.iter().for_each(|event| hits.note(event));
        if hits.latest.len() == run.members.len() { Next::Enough } else { Next::GoOn }
    })
    .await;
    let read = hits.read(reader, page_time, &mut share).await;

    let mut evidence = reader.evidence();
    for target in run.members {
        let is_everywhere = window.of(&target.windows).covers(target.windows.whole);
        evidence.letters[target.index].id_search = match scanned {
            _ if read.contains(&target.index) => IdSearch::Complete,
            _ if hits.latest.contains_key(&target.index) => IdSearch::NotBegun,
            Ok(()) if is_everywhere => IdSearch::Complete,
            Ok(()) | Err(Stop::ShareSpent) => IdSearch::Missed,
            Err(Stop::SearchOver) => continue,
        };
    }
}

/// Fetches the run's errors, and looks here for the ids of payloads in them.
pub async fn for_errors(
    reader: &Reader<'_>,
    run: Run<&Target<'_>>,
    page_time: PageTime,
    mut share: Share,
) {
    let mut hits = Hits::new(&run.members, |target| &target.payload_ids, Window::Whole);
    let patterns = pattern::any_of(ERROR_TERMS.iter().copied());
    let has_payload_ids = run.members.iter().any(|target| !target.payload_ids.is_empty());
    let mut suspects = 0;
    let scanned = scan(reader, &patterns, run.span, Order::NewestFirst, &mut share, |events| {
        for event in events {
            hits.note(&event);
            suspects += 1;
            if suspects <= ERRORS_SAMPLED {
                let alone = [LogEvent { at: event.at, text: event.text }];
                let errors = read_stream(&alone, &HashSet::new()).errors;
                errors.iter().for_each(|error| reader.evidence().note_error(error));
            }
        }
        if suspects >= ERRORS_SAMPLED && !has_payload_ids { Next::Enough } else { Next::GoOn }
    })
    .await;
    let read = hits.read(reader, page_time, &mut share).await;

    let mut evidence = reader.evidence();
    for target in run.members {
        let is_unread = hits.latest.contains_key(&target.index) && !read.contains(&target.index);
        evidence.letters[target.index].error_search = match scanned {
            Ok(()) if suspects == 0 => ErrorSearch::Complete,
            Ok(()) if !is_unread => ErrorSearch::Suspects,
            _ => ErrorSearch::Incomplete,
        };
    }
}

#[derive(PartialEq, Eq)]
enum Next {
    GoOn,
    Enough,
}

/// Spends at most half of the share, and leaves the rest for reading what it finds.
async fn scan(
    reader: &Reader<'_>,
    patterns: &[String],
    span: Span,
    order: Order,
    share: &mut Share,
    mut on_page: impl FnMut(Vec<Event>) -> Next,
) -> Result<(), Stop> {
    let reserve = share.0 / 2;
    for pattern in patterns {
        let (group, pattern) = (reader.search.group, Some(pattern.as_str()));
        let mut token = None;
        loop {
            if share.0 <= reserve {
                return Err(Stop::ShareSpent);
            }
            let filter =
                Filter { group, streams: &[], span, pattern, order, token: token.as_deref() };
            let page = reader.caller.page(filter, share).await?;
            if on_page(page.events) == Next::Enough {
                return Ok(());
            }
            token = page.next;
            if token.is_none() {
                break;
            }
        }
    }
    Ok(())
}
