//! Moving letters to the incidents of their causes.

use std::collections::BTreeSet;

use dlo_model::{
    IncidentId,
    ledger::{
        Archived, CauseSource, Filing, IndexEntry, LedgerWriter,
        lookup::{Inference, Step},
    },
};
use dlo_runtime::Deadline;
use dlo_store::StoreError;
use jiff::Timestamp;

use super::round::Round;
use crate::{QueueLock, read_back::ReadBack};

/// Each letter whose search finished, as it reads itself and with the incident of its cause.
type Sample = Vec<(Filing, Option<IncidentId>)>;

impl QueueLock {
    /// What is not reached before `until` is left to the next lookup.
    pub(super) async fn file_answers(
        &mut self,
        round: &Round,
        until: &Deadline,
    ) -> Result<(), StoreError> {
        let writer = &mut self.ledger.writer;
        let sources = round.answers.sources.iter();
        writer
            .consumers
            .extend(sources.map(|(arn, answer)| (arn.clone(), answer.consumer.clone())));
        writer.counts.lookups.was_fruitful = !round.answers.found.is_empty();
        let pages = writer.pages().iter().filter(|(_, page)| page.awaited + page.unconfirmed > 0);
        let pages: Vec<_> = pages.map(|(number, _)| *number).collect();

        let mut sample = Sample::new();
        let mut searched = ReadBack::new(pages.clone(), |_, entry| round.was_searched(entry));
        while let Some(letters) = searched.next_batch(self, until).await? {
            sample.extend(self.file_searched(letters, round).await?);
        }
        // The causes are named even if the rest of a flood takes too long to move.
        self.commit().await?;

        let inference = Inference::of(sample.iter().map(|(filing, incident)| (filing, *incident)));
        let mut others = ReadBack::new(pages, |_, entry| round.may_move_unsearched(entry));
        while let Some(letters) = others.next_batch(self, until).await? {
            self.file_unsearched(&letters, round, &inference).await?;
        }
        let writer = &mut self.ledger.writer;
        if round.is_flood {
            writer.note_sample(sample.iter().map(|(_, incident)| *incident));
        }
        if !until.remaining().is_zero() {
            writer.counts.lookups.waiting_since = None;
        }
        Ok(())
    }

    async fn file_searched(
        &mut self,
        letters: Vec<Archived>,
        round: &Round,
    ) -> Result<Sample, StoreError> {
        let by_finding = |archived: &Archived| {
            let (finding, error) = round.answers.found.get(&archived.key())?;
            Some(archived.filing.clone().with_finding(&archived.letter, finding, error))
        };
        let found: Vec<_> = letters.iter().map(by_finding).collect();
        let own = letters.iter().map(|archived| &archived.filing);
        self.prepare_to_file(own.chain(found.iter().flatten()), BTreeSet::new()).await?;

        let (writer, now) = (&mut self.ledger.writer, self.deadline.now());
        let mut sample = Sample::new();
        for (archived, found) in letters.into_iter().zip(found) {
            let Some(entry) = writer.entry(archived.key()).cloned() else { continue };
            let incident = match (round.next_step(&entry, source_of(&archived)), found) {
                (Step::FileByFinding, Some(found)) => {
                    let id = writer.move_letter(&archived, &found, now);
                    id.inspect(|id| writer.link_to_shape(*id, &archived.filing))
                }
                (step, _) => {
                    file_without_cause(writer, &archived, &entry, step, round, now);
                    None
                }
            };
            if entry.cause == CauseSource::Awaited {
                sample.push((archived.filing, incident));
            }
        }
        Ok(sample)
    }

    async fn file_unsearched(
        &mut self,
        letters: &[Archived],
        round: &Round,
        inference: &Inference,
    ) -> Result<(), StoreError> {
        let presumed = |archived: &Archived| {
            inference.incident_of(&archived.filing).filter(|_| round.is_flood)
        };
        let presumed: Vec<_> = letters.iter().map(presumed).collect();
        let not_looked_up = Filing::not_looked_up(&self.counts().queue_arn);
        let own = letters.iter().filter(|_| !round.is_flood).map(|archived| &archived.filing);
        self.prepare_to_file(
            own.chain([&not_looked_up]),
            presumed.iter().flatten().copied().collect(),
        )
        .await?;

        let (writer, now) = (&mut self.ledger.writer, self.deadline.now());
        for (archived, presumed) in letters.iter().zip(presumed) {
            let Some(entry) = writer.entry(archived.key()).cloned() else { continue };
            let step = round.next_step(&entry, source_of(archived));
            match presumed {
                Some(id) => writer.move_into(archived, id, CauseSource::Presumed, now),
                // A few letters of a kind that the sample missed are first in the next lookup.
                None if round.is_flood
                    && step == Step::Stay
                    && !inference.has_sampled(&archived.filing) => {}
                None if round.is_flood => {
                    writer.move_letter(archived, &not_looked_up, now);
                }
                None => file_without_cause(writer, archived, &entry, step, round, now),
            }
        }
        Ok(())
    }
}

fn file_without_cause(
    writer: &mut LedgerWriter,
    archived: &Archived,
    entry: &IndexEntry,
    step: Step,
    round: &Round,
    now: Timestamp,
) {
    let filing = match step {
        Step::FileByShape => archived.filing.clone(),
        Step::FileByShapeAndGoOnLooking => archived.filing.clone().still_to_look_up(),
        Step::KeepInference => return writer.set_cause(archived.key(), CauseSource::Inferred),
        Step::Stay | Step::FileByFinding => return,
    };
    if let Some(id) = writer.move_letter(archived, &filing, now) {
        writer.note_no_cause(id, archived, round.why_no_cause(entry, source_of(archived)));
    }
}

fn source_of(archived: &Archived) -> &str {
    archived.letter.source_queue_arn().unwrap_or_default()
}
