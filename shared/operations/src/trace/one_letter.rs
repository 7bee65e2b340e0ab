//! One letter by its message id, with its story.

use dlo_model::{
    QueueName, Record,
    ledger::{IndexEntry, PageSummary, SegmentName},
    wording::Renderer,
};
use dlo_redrive::LookupError;

use super::{Story, telling::Sources};
use crate::{OperationError, Viewer, attempts::Attempts};

pub struct TracedLetter {
    pub entry: IndexEntry,
    /// Nothing, if it has been erased or the archive has lost it.
    pub record: Option<Record<'static>>,
    pub story: Story,
    /// A sentence for each thing that could not be read.
    pub problems: Vec<String>,
}

impl Viewer {
    /// Given the segment that it is `likely_in`, the rest of the index need not be read.
    pub async fn letter(
        &self,
        queue: &QueueName,
        message_id: &str,
        likely_in: Option<&SegmentName>,
        renderer: Renderer<'_>,
    ) -> Result<TracedLetter, OperationError> {
        let unknown = || LookupError::UnknownLetter {
            id: message_id.to_owned(),
            place: format!("`{queue}`"),
        };
        let mut index = self.index(queue).await?.ok_or_else(unknown)?;
        let has_id = |entry: &IndexEntry| entry.message_id.eq_ignore_ascii_case(message_id);
        let is_likely = |page: &PageSummary| likely_in.is_some_and(|segment| page.covers(segment));
        let mut attempts = Attempts::default();
        attempts.add_from(&mut index, is_likely, has_id).await?;
        if attempts.entries().next().is_none() {
            attempts.add_newest(&mut index, has_id).await?;
        }
        attempts.complete(&mut index).await?;
        let entry = attempts.entries().find(|entry| has_id(entry)).ok_or_else(unknown)?.clone();

        let mut sources = Sources::read(&self.store, queue, &attempts, renderer).await?;
        let own = attempts.by_letter().into_iter().find(|it| it.contains(&&entry));
        let story = own.and_then(|own| sources.story(&index.snapshot.counts.queue_arn, &own));
        let record = sources.take_record(&self.store, queue, &entry).await?;
        sources.problems.dedup();
        Ok(TracedLetter {
            entry,
            record,
            story: story.ok_or_else(unknown)?,
            problems: sources.problems,
        })
    }
}
