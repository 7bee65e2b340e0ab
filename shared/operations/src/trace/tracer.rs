//! Searching every queue, first for a message id and then for text.

use dlo_model::{QueueRef, wording::Renderer};
use dlo_redrive::Observer;
use serde::Serialize;

use super::{
    Coverage, Story,
    find::{Finder, Found},
    telling::Sources,
};
use crate::{OperationError, Phrase, Viewer};

/// Its JSON is that of `dlo trace --json`.
#[derive(Serialize)]
pub struct Trace {
    pub searched_by: SearchedBy,
    pub searched: Vec<Coverage>,
    /// Oldest first, within each queue.
    pub letters: Vec<Story>,
    /// How many other messages match.
    pub more: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SearchedBy {
    /// The index had the id, so no payload was searched.
    MessageId,
    Text,
}

impl Trace {
    /// One trace from those of several places, each of which keeps its own limit.
    pub fn combine(traces: Vec<(Option<String>, Self)>) -> Self {
        let mut all = Self::empty(SearchedBy::Text);
        for (place, trace) in traces {
            // It may claim only the narrowest search that was made.
            if trace.searched_by == SearchedBy::MessageId {
                all.searched_by = SearchedBy::MessageId;
            }
            let searched = trace.searched.into_iter();
            all.searched.extend(searched.map(|it| Coverage { place: place.clone(), ..it }));
            let letters = trace.letters.into_iter();
            all.letters.extend(letters.map(|it| Story { place: place.clone(), ..it }));
            all.more += trace.more;
        }
        all
    }

    fn empty(searched_by: SearchedBy) -> Self {
        Self { searched_by, searched: Vec::new(), letters: Vec::new(), more: 0 }
    }
}

struct Tracer<'a> {
    viewer: &'a Viewer,
    phrase: &'a Phrase,
    limit: usize,
    renderer: Renderer<'a>,
    observer: &'a Observer,
}

impl Viewer {
    /// It tells of the newest `limit` matches, and counts the others.
    pub async fn trace(
        &self,
        phrase: &Phrase,
        only: Option<&QueueRef>,
        limit: usize,
        renderer: Renderer<'_>,
        observer: &Observer,
    ) -> Result<Trace, OperationError> {
        let queues = self.queues_to_search(only).await?;
        let tracer = Tracer { viewer: self, phrase, limit, renderer, observer };
        // An order's id often has the same form as a message's.
        if phrase.as_message_id().is_some() {
            let trace = tracer.search(&queues, SearchedBy::MessageId).await?;
            if !trace.letters.is_empty() {
                return Ok(trace);
            }
        }
        tracer.search(&queues, SearchedBy::Text).await
    }
}

impl Tracer<'_> {
    async fn search(&self, queues: &[QueueRef], by: SearchedBy) -> Result<Trace, OperationError> {
        let mut trace = Trace::empty(by);
        for queue in queues {
            let mut coverage = Coverage::new(queue.name().clone());
            match Box::pin(self.search_queue(queue, &mut coverage, &mut trace)).await {
                // Any other failure, such as a denied call, would strike every queue.
                Err(error) if error.is_of_one_ledger() => coverage.problems.push(error.to_string()),
                searched => searched?,
            }
            coverage.problems.sort();
            coverage.problems.dedup();
            trace.searched.push(coverage);
        }
        Ok(trace)
    }

    async fn search_queue(
        &self,
        queue: &QueueRef,
        coverage: &mut Coverage,
        trace: &mut Trace,
    ) -> Result<(), OperationError> {
        let (store, now) = (&self.viewer.store, self.viewer.deadline.now());
        let index = self.viewer.index(queue.name()).await?;
        coverage.note_queue(self.viewer, queue, index.as_ref().map(|it| &it.snapshot)).await;
        let Some(mut index) = index else { return Ok(()) };

        let mut finder =
            Finder { store, index: &mut index, coverage, observer: self.observer, now };
        let id = self.phrase.as_message_id().filter(|_| trace.searched_by == SearchedBy::MessageId);
        let room = self.limit.saturating_sub(trace.letters.len());
        let Found { attempts, more } = match id {
            Some(id) => finder.by_id(&id).await?,
            None => finder.by_text(self.phrase, room).await?,
        };
        trace.more += more;
        let mut letters = attempts.by_letter();
        if letters.is_empty() {
            return Ok(());
        }
        letters.sort_by_key(|attempts| attempts.first().map(|first| first.sent_at));

        let sources = Sources::read(store, queue.name(), &attempts, self.renderer).await?;
        coverage.segments = coverage.segments.max(sources.segments_read);
        coverage.problems.extend_from_slice(&sources.problems);
        for attempts in letters {
            let Some(mut story) = sources.story(&index.snapshot.counts.queue_arn, &attempts) else {
                continue;
            };
            story.may_be_in_queue &= !coverage.is_deleted;
            story.is_still_archived = trace.searched_by == SearchedBy::Text
                && attempts.last().is_some_and(|newest| newest.is_erased());
            trace.letters.push(story);
        }
        Ok(())
    }
}
