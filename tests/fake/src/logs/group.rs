//! One log group, and a page of a search in it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use dlo_logs::{Event, Filter, Order, Page};
use dlo_runtime::aws::AwsError;
use jiff::Timestamp;
use serde::Deserialize;

use super::pattern::Pattern;
use crate::refusal;

const PAGE_MAX_BYTES: usize = 1 << 20;
const PAGE_MAX_EVENTS: usize = 10_000;
const EVENT_OVERHEAD_BYTES: usize = 26;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Allowed,
    Denied,
    InfrequentAccess,
}

/// Events of one stream and one millisecond. Many bursts can share their lines, which is how a
/// group holds millions of events.
struct Burst {
    stream: String,
    lines: Arc<[String]>,
    arrives_at: Timestamp,
}

/// A burst's millisecond, and its number in the group.
type Position = (i64, usize);

#[derive(Default)]
pub struct LogGroup {
    pub access: Access,
    bursts: BTreeMap<Position, Burst>,
}

impl LogGroup {
    pub fn put(&mut self, stream: &str, at: Timestamp, text: &str) {
        self.put_late(stream, at, text, Timestamp::MIN);
    }

    /// No search finds the event before `arrives_at`.
    pub fn put_late(&mut self, stream: &str, at: Timestamp, text: &str, arrives_at: Timestamp) {
        let lines = Arc::from([text.to_owned()]);
        self.insert(at, Burst { stream: stream.to_owned(), lines, arrives_at });
    }

    /// A page never ends inside `lines`, so they should be far less than a page.
    pub fn put_shared(&mut self, stream: &str, at: Timestamp, lines: &Arc<[String]>) {
        let (stream, lines) = (stream.to_owned(), Arc::clone(lines));
        self.insert(at, Burst { stream, lines, arrives_at: Timestamp::MIN });
    }

    fn insert(&mut self, at: Timestamp, burst: Burst) {
        self.bursts.insert((at.as_millisecond(), self.bursts.len()), burst);
    }

    /// Ends when it is full, or when `scan_bytes` have been searched, whatever was found in them.
    pub(crate) fn page(
        &self,
        filter: Filter<'_>,
        scan_bytes: usize,
        now: Timestamp,
    ) -> Result<Page, AwsError> {
        let pattern = Pattern::parse(filter.pattern.unwrap_or_default())?;
        let is_searched = |burst: &Burst| {
            burst.arrives_at <= now
                && (filter.streams.is_empty() || filter.streams.contains(&burst.stream))
        };
        let mut results = HashMap::new();
        let (mut page, mut scanned, mut sent) = (Page::default(), 0, 0);
        for (&(millisecond, number), burst) in self.range(filter)?.filter(|it| is_searched(it.1)) {
            let (bytes, matches) = results.entry(burst.lines.as_ptr()).or_insert_with(|| {
                let matches: Vec<_> = burst.lines.iter().filter(|it| pattern.matches(it)).collect();
                (size(burst.lines.iter()), matches)
            });
            sent += size(matches.iter().copied());
            let is_full = !page.events.is_empty()
                && (sent > PAGE_MAX_BYTES || page.events.len() + matches.len() > PAGE_MAX_EVENTS);
            if is_full || scanned >= scan_bytes {
                page.next = Some(format!("{millisecond}/{number}"));
                break;
            }
            scanned += *bytes;
            let at = Timestamp::from_millisecond(millisecond).unwrap_or_default();
            let event =
                |text: &&String| Event { stream: burst.stream.clone(), at, text: (*text).clone() };
            match filter.order {
                Order::OldestFirst => page.events.extend(matches.iter().map(event)),
                Order::NewestFirst => page.events.extend(matches.iter().rev().map(event)),
            }
        }
        Ok(page)
    }

    fn range(
        &self,
        filter: Filter<'_>,
    ) -> Result<Box<dyn Iterator<Item = (&Position, &Burst)> + '_>, AwsError> {
        let mut first = (filter.span.from.as_millisecond(), 0);
        let mut last = (filter.span.to.as_millisecond(), usize::MAX);
        if let Some(token) = filter.token {
            let position = position(token).ok_or_else(|| refusal("InvalidParameterException"))?;
            match filter.order {
                Order::OldestFirst => first = position,
                Order::NewestFirst => last = position,
            }
        }
        if first > last {
            return Err(refusal("InvalidParameterException"));
        }
        let range = self.bursts.range(first..=last);
        Ok(match filter.order {
            Order::OldestFirst => Box::new(range),
            Order::NewestFirst => Box::new(range.rev()),
        })
    }
}

fn size<'a>(lines: impl Iterator<Item = &'a String>) -> usize {
    lines.map(|line| line.len() + EVENT_OVERHEAD_BYTES).sum()
}

fn position(token: &str) -> Option<Position> {
    let (millisecond, number) = token.split_once('/')?;
    Some((millisecond.parse().ok()?, number.parse().ok()?))
}
