//! The lines in which a scan found letters' ids, and reading around them.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;
use jiff::Timestamp;

use crate::{
    api::{Event, FILTER_MAX_STREAMS},
    caller::Share,
    reader::{Read, Reader, WhenLong},
    runs::{Limits, runs},
    span::Span,
    targets::{LetterIndex, Target},
    volume::PageTime,
    windows::Windows,
};

/// Hits that are further apart than this many pages are read separately.
const READ_SPREAD_PAGES: i32 = 4;

#[derive(Clone, Copy)]
pub enum Window {
    Expected,
    Whole,
}

impl Window {
    pub fn of(self, windows: &Windows) -> Span {
        match self {
            Self::Expected => windows.expected,
            Self::Whole => windows.whole,
        }
    }
}

/// The latest line that names each letter.
pub struct Hits<'a> {
    ids: Option<AhoCorasick>,
    /// For each id, its letter and the time in which it counts.
    owners: Vec<(&'a Target<'a>, Span)>,
    pub latest: HashMap<LetterIndex, (Timestamp, String)>,
}

impl<'a> Hits<'a> {
    pub fn new(
        targets: &[&'a Target<'a>],
        ids_of: fn(&'a Target<'a>) -> &'a [&'a str],
        window: Window,
    ) -> Self {
        let (mut ids, mut owners) = (Vec::new(), Vec::new());
        for &target in targets {
            for id in ids_of(target) {
                ids.push(id);
                owners.push((target, window.of(&target.windows)));
            }
        }
        Self { ids: AhoCorasick::new(ids).ok(), owners, latest: HashMap::new() }
    }

    pub fn note(&mut self, event: &Event) {
        for found in self.ids.iter().flat_map(|ids| ids.find_overlapping_iter(&event.text)) {
            let (target, window) = self.owners[found.pattern().as_usize()];
            let is_later = self.latest.get(&target.index).is_none_or(|(at, _)| *at < event.at);
            if is_later && window.holds(event.at) {
                self.latest.insert(target.index, (event.at, event.stream.clone()));
            }
        }
    }

    /// Returns the letters whose hits were read.
    pub async fn read(
        &self,
        reader: &Reader<'_>,
        page_time: PageTime,
        share: &mut Share,
    ) -> Vec<LetterIndex> {
        let spread = page_time.saturating_mul(READ_SPREAD_PAGES);
        let limits = Limits { gap: page_time, spread, members: FILTER_MAX_STREAMS };
        let hits = self
            .latest
            .iter()
            .map(|(index, (at, stream))| (Span::instant(*at), (*index, stream.clone())));
        let mut done = Vec::new();
        for run in runs(hits, limits) {
            let (letters, mut streams): (Vec<_>, Vec<_>) = run.members.into_iter().unzip();
            streams.sort();
            streams.dedup();
            let (span, sought) = (run.span, letters.iter().copied().collect());
            let read = Read { span, streams, sought, page_time, when_long: WhenLong::KeepReading };
            if reader.read(read, share).await.is_ok() {
                done.extend(letters);
            }
        }
        done
    }
}
