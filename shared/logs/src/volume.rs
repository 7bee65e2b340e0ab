//! How fast a log grows, judged by the part of it that has been read.

use jiff::{SignedDuration, Timestamp};

use crate::span::Span;

const PAGE_BYTES: f64 = 1_048_576.0;
/// A page holds at most 10,000 events, so each takes up this much of it at least.
const EVENT_MIN_BYTES: u32 = 105;
/// What Logs counts for an event, beside its text.
const EVENT_OVERHEAD_BYTES: u32 = 26;
/// Less than this part of a page says too little.
const MIN_SAMPLE_PAGES: f64 = 0.25;

/// How long the log takes to fill a page. Reading that much more costs about one call.
pub type PageTime = SignedDuration;

#[derive(Default)]
pub struct Volume {
    bytes: f64,
    span: Option<Span>,
}

impl Volume {
    pub fn add(&mut self, at: Timestamp, bytes: usize) {
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX).saturating_add(EVENT_OVERHEAD_BYTES);
        self.bytes += f64::from(bytes.max(EVENT_MIN_BYTES));
        let instant = Span::instant(at);
        self.span = Some(self.span.map_or(instant, |span| span.joined(instant)));
    }

    pub fn pages(&self) -> f64 {
        self.bytes / PAGE_BYTES
    }

    pub fn page_time(&self) -> Option<PageTime> {
        let span = self.span.filter(|_| self.pages() >= MIN_SAMPLE_PAGES)?;
        Some(span.length().div_f64(self.pages()).max(SignedDuration::from_millis(1)))
    }

    /// How many more pages there will be, if the log goes on as it began.
    pub fn pages_until(&self, end: Timestamp) -> f64 {
        let (Some(span), Some(page_time)) = (self.span, self.page_time()) else { return 0.0 };
        end.duration_since(span.to).div_duration_f64(page_time)
    }
}
