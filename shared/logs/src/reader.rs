//! Reads stretches of the log with no pattern, and keeps what they say.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use dlo_model::causes::log::LogEvent;
use jiff::SignedDuration;

use crate::{
    api::{FILTER_MAX_STREAMS, Filter, Order},
    caller::{Caller, Share},
    evidence::Evidence,
    request::Search,
    span::{Span, after, before},
    stretch::{Focus, Stretch},
    targets::{LetterIndex, Targets},
    volume::{PageTime, Volume},
};

/// One read holds its pages, of 1 MB each, until it has them all.
pub const READ_MAX_PAGES: u32 = 16;
const MIN_MARGIN: SignedDuration = SignedDuration::from_millis(100);
const MAX_MARGIN: SignedDuration = SignedDuration::from_secs(2);
/// How long an attempt outside Lambda is followed, if no error comes.
const PATIENCE: SignedDuration = SignedDuration::from_secs(30);
const LONGEST_INVOCATION: SignedDuration = SignedDuration::from_mins(15);
/// Lambda's timeout does not count the start of a runtime.
const INIT_LIMIT: SignedDuration = SignedDuration::from_secs(10);

/// A read that did not reach its end, with how busy the log was if that could be seen.
pub struct CutShort(pub Option<PageTime>);

pub struct Read {
    pub span: Span,
    /// With none, every stream is read and every invocation is followed to its end.
    pub streams: Vec<String>,
    pub sought: HashSet<LetterIndex>,
    pub page_time: PageTime,
    pub when_long: WhenLong,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhenLong {
    KeepReading,
    /// Stop as soon as it seems that the share will not be enough.
    GiveUpEarly,
}

/// By stream.
type Streams = BTreeMap<String, Vec<LogEvent>>;
type Stretches = BTreeMap<String, Stretch>;

pub struct Reader<'a> {
    pub search: Search<'a>,
    pub caller: &'a Caller<'a>,
    pub targets: &'a Targets<'a>,
    evidence: Mutex<Evidence>,
}

impl<'a> Reader<'a> {
    pub fn new(search: Search<'a>, caller: &'a Caller<'a>, targets: &'a Targets<'a>) -> Self {
        Self { search, caller, targets, evidence: Mutex::new(Evidence::new(targets.all.len())) }
    }

    pub fn evidence(&self) -> MutexGuard<'_, Evidence> {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads a span, and then further in those streams where an attempt reaches beyond it.
    pub async fn read(&self, read: Read, share: &mut Share) -> Result<(), CutShort> {
        let timeout = self.search.consumer.map(|it| it.timeout.saturating_add(INIT_LIMIT));
        let focus = Focus {
            span: read.span,
            margin: (read.page_time / 2).clamp(MIN_MARGIN, MAX_MARGIN),
            sought: read.sought,
            patience: timeout.unwrap_or(PATIENCE),
        };
        let first = focus.span.widened(focus.margin, focus.margin);
        let fetched = self.fetch(&read.streams, first, read.when_long, share).await?;
        let mut stretches: Stretches = fetched
            .into_iter()
            .filter(|(stream, _)| !self.is_another_functions(stream))
            .map(|(stream, events)| (stream, Stretch::new(events, first.to, self.targets)))
            .collect();

        let is_survey = read.streams.is_empty();
        let reach = timeout.unwrap_or(LONGEST_INVOCATION);
        let later = first.steps_after(focus.margin, after(first.to, reach).min(self.caller.now()));
        let ends_early = |stretch: &Stretch| {
            stretch.ends_inside_attempt(&focus, self.targets)
                || (is_survey && stretch.ends_inside_invocation(&focus))
        };
        if self.extend(&mut stretches, later, ends_early, share).await.is_ok() {
            stretches.values_mut().for_each(Stretch::reach_the_end);
        }
        let earlier = first.steps_before(focus.margin, before(first.from, reach));
        let begins_late = |stretch: &Stretch| stretch.begins_inside_attempt(&focus, self.targets);
        let extended = self.extend(&mut stretches, earlier, begins_late, share).await;

        for (stream, stretch) in stretches {
            stretch.record(&stream, &focus, self.targets, &mut self.evidence());
        }
        if is_survey {
            self.evidence().surveyed.push(focus.span);
        }
        extended
    }

    /// Functions can share a log group, and Lambda then names each stream
    /// `YYYY/MM/DD/function[version]id`. In a function's own group it leaves the name out.
    fn is_another_functions(&self, stream: &str) -> bool {
        let name = stream.split_once('[').and_then(|(path, _)| path.splitn(4, '/').nth(3));
        let names = name.filter(|name| !name.is_empty()).zip(self.search.consumer);
        names.is_some_and(|(name, consumer)| name != consumer.name)
    }

    /// Adds one step after another to the stretches that need more.
    async fn extend(
        &self,
        stretches: &mut Stretches,
        steps: Vec<Span>,
        needs_more: impl Fn(&Stretch) -> bool,
        share: &mut Share,
    ) -> Result<(), CutShort> {
        let mut streams: Vec<_> = stretches.keys().cloned().collect();
        for step in steps {
            streams.retain(|stream| stretches.get(stream).is_some_and(&needs_more));
            if streams.is_empty() {
                break;
            }
            let mut fetched = self.fetch(&streams, step, WhenLong::KeepReading, share).await?;
            for stream in &streams {
                let Some(stretch) = stretches.remove(stream) else { continue };
                let more = fetched.remove(stream).unwrap_or_default();
                stretches.insert(stream.clone(), stretch.extended(more, step, self.targets));
            }
        }
        Ok(())
    }

    /// Oldest first, since that order alone is documented for events of the same millisecond.
    async fn fetch(
        &self,
        streams: &[String],
        span: Span,
        when_long: WhenLong,
        share: &mut Share,
    ) -> Result<Streams, CutShort> {
        let streams = if streams.len() > FILTER_MAX_STREAMS { &[] } else { streams };
        let (group, order) = (self.search.group, Order::OldestFirst);
        let (mut fetched, mut volume, mut token) = (Streams::new(), Volume::default(), None);
        while volume.pages() < f64::from(READ_MAX_PAGES) {
            let filter =
                Filter { group, streams, span, pattern: None, order, token: token.as_deref() };
            let Ok(page) = self.caller.page(filter, share).await else { break };
            for event in page.events {
                volume.add(event.at, event.text.len());
                let (at, text) = (event.at, event.text);
                fetched.entry(event.stream).or_default().push(LogEvent { at, text });
            }
            token = page.next;
            if token.is_none() {
                return Ok(fetched);
            }
            if when_long == WhenLong::GiveUpEarly
                && volume.pages_until(span.to) > f64::from(share.0)
            {
                break;
            }
        }
        Err(CutShort(volume.page_time()))
    }
}
