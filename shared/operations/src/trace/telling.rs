//! Putting stories together from the index, the journal and the ledger.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use dlo_model::{
    IncidentId, QueueArn, QueueName, Record, Safe,
    ledger::{Action, HandledLetter, IndexEntry, JobId, Ledger, Status},
    wording::Renderer,
};
use dlo_redrive::Changes;
use dlo_store::{SegmentReader, Store, StoreError};
use jiff::Timestamp;

use super::{Event, Happening, Story};
use crate::attempts::Attempts;

/// The rest of a story is in the index and the journal, so a long one costs no more than this.
const SEGMENTS_PER_STORY: usize = 2;

/// What is read for the stories of one queue, by message id.
#[derive(Default)]
pub struct Sources {
    handlings: HashMap<String, Vec<Handling>>,
    erasures: HashMap<u64, (String, Timestamp)>,
    edits: HashMap<(JobId, String), Record<'static>>,
    records: HashMap<String, Record<'static>>,
    ledger: Option<Ledger>,
    titles: BTreeMap<IncidentId, Safe>,
    pub segments_read: u64,
    pub problems: Vec<String>,
}

struct Handling {
    by: String,
    at: Timestamp,
    job: Option<JobId>,
    letter: HandledLetter,
}

impl Sources {
    pub async fn read(
        store: &Store,
        queue: &QueueName,
        attempts: &Attempts,
        renderer: Renderer<'_>,
    ) -> Result<Self, StoreError> {
        let mut sources = Self::default();
        if attempts.entries().any(|entry| entry.status.is_handled()) {
            let read = store.scan_journal(queue, |number, it| sources.note(number, &it, attempts));
            let read = read.await;
            sources.unless_damaged(read)?;
        }
        let sends = sources.handlings.values().flatten().filter(|it| it.letter.sent_as.is_some());
        for job in sends.filter_map(|handling| handling.job).collect::<BTreeSet<_>>() {
            let edits = sources.unless_damaged(store.edits(queue, job).await)?;
            let edits = edits.flatten().into_iter().flatten();
            let own = edits.filter(|edit| attempts.contains(&edit.message_id));
            sources.edits.extend(own.map(|edit| ((job, edit.message_id.to_string()), edit)));
        }
        sources.read_records(store, queue, attempts).await?;

        let incidents: Vec<_> = attempts.entries().map(|entry| entry.incident_id).collect();
        let ledger = store.ledger(queue, |_| incidents.clone()).await;
        sources.ledger = sources.unless_damaged(ledger)?.flatten();
        sources.titles = sources.ledger.as_ref().map(|it| renderer.titles(it)).unwrap_or_default();
        Ok(sources)
    }

    /// A story with a gap that is named is better than none.
    fn unless_damaged<T>(&mut self, read: Result<T, StoreError>) -> Result<Option<T>, StoreError> {
        match read {
            Err(error) if error.is_damage() => {
                self.problems.push(error.to_string());
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    fn note(&mut self, number: u64, action: &Action, attempts: &Attempts) {
        let Action { by, at, job, .. } = action;
        for letter in action.letters().iter().filter(|it| attempts.contains(&it.message_id)) {
            let handling = Handling { by: by.clone(), at: *at, job: *job, letter: letter.clone() };
            self.handlings.entry(letter.message_id.clone()).or_default().push(handling);
        }
        if !action.erased().is_empty() {
            self.erasures.insert(number, (by.clone(), *at));
        }
    }

    /// Each letter's first attempt says where it was sent, and an edited one what was changed.
    async fn read_records(
        &mut self,
        store: &Store,
        queue: &QueueName,
        attempts: &Attempts,
    ) -> Result<(), StoreError> {
        let mut segments = BTreeSet::new();
        for letter in attempts.by_letter() {
            let is_edited =
                |entry: &&&IndexEntry| self.edits.keys().any(|(_, id)| *id == entry.message_id);
            let wanted = letter.iter().take(1).chain(letter.iter().skip(1).filter(is_edited));
            let archived = wanted.filter(|entry| !entry.is_erased());
            segments.extend(archived.take(SEGMENTS_PER_STORY).map(|entry| entry.segment.clone()));
        }
        self.segments_read = segments.len() as u64;
        self.read_segments(store.read_segments(queue, segments), |id| attempts.contains(id)).await
    }

    /// It is read now, unless the story needed it too.
    pub async fn take_record(
        &mut self,
        store: &Store,
        queue: &QueueName,
        entry: &IndexEntry,
    ) -> Result<Option<Record<'static>>, StoreError> {
        if entry.is_erased() {
            return Ok(None);
        }
        if !self.records.contains_key(&entry.message_id) {
            let reader = store.read_segments(queue, [entry.segment.clone()]);
            self.read_segments(reader, |id| id == entry.message_id).await?;
        }
        let record = self.records.remove(&entry.message_id);
        Ok(record.map(|record| Record { incident_id: entry.incident_id, ..record }))
    }

    async fn read_segments(
        &mut self,
        mut reader: SegmentReader,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(), StoreError> {
        while let Some((_, record)) = reader.next().await? {
            if is_wanted(&record.message_id) {
                self.records.insert(record.message_id.to_string(), record);
            }
        }
        self.problems.extend(reader.losses.iter().map(ToString::to_string));
        Ok(())
    }

    /// For one letter's attempts, from its first to its newest.
    pub fn story(&self, queue: &QueueArn, attempts: &[&IndexEntry]) -> Option<Story> {
        let (first, newest) = (attempts.first()?, attempts.last()?);
        Some(Story {
            place: None,
            queue_arn: queue.clone(),
            message_id: first.message_id.clone(),
            events: self.events(attempts),
            status: newest.status,
            may_be_in_queue: newest.may_be_queued(),
            is_still_archived: false,
        })
    }

    fn events(&self, attempts: &[&IndexEntry]) -> Vec<Event> {
        let mut events = Vec::new();
        let mut add = |at, what| events.push(Event { at, what });
        let mut last_incident = None;
        for (position, entry) in attempts.iter().enumerate() {
            let (record, message_id) =
                (self.records.get(&entry.message_id), entry.message_id.clone());
            let archived_at = record.map(|it| it.archived_at).or(entry.segment.begun_at());
            if position == 0 && entry.previous_attempt.is_none() {
                let source = record.and_then(|it| it.source_queue_arn.as_deref());
                add(
                    Some(entry.sent_at),
                    Happening::Sent { source_queue_arn: source.map(String::from) },
                );
                add(archived_at, Happening::DeadLettered { message_id });
            } else {
                add(archived_at, Happening::Returned { message_id });
            }
            if last_incident.replace(entry.incident_id) != Some(entry.incident_id) {
                add(archived_at, self.cause(entry));
            }
            for (at, what) in self.closings(entry) {
                add(at, what);
            }
        }
        if let Some(number) = attempts.iter().rev().find_map(|entry| entry.erasure) {
            let (by, at) = self.erasures.get(&number).cloned().unzip();
            add(at, Happening::Erased { by });
        }
        events
    }

    fn cause(&self, entry: &IndexEntry) -> Happening {
        let ledger = self.ledger.as_ref();
        let id = ledger.map_or(entry.incident_id, |it| it.counts.surviving(entry.incident_id));
        Happening::Cause {
            incident_id: id,
            title: self.titles.get(&id).map(Safe::to_string),
            cause: entry.cause,
            ticket: ledger.and_then(|it| Some(it.tickets.ticket(id)?.url.clone())),
        }
    }

    /// The journal has every send and discard, until it expires. The index has the last.
    fn closings(&self, entry: &IndexEntry) -> Vec<(Option<Timestamp>, Happening)> {
        if let Some(handlings) = self.handlings.get(&entry.message_id) {
            return handlings.iter().map(|it| (Some(it.at), self.handling(it))).collect();
        }
        let sent_as = entry.sent_as.as_deref().map(String::from);
        let what = match entry.outcome() {
            Status::Open | Status::Erased => return Vec::new(),
            Status::Redriven | Status::Returned => {
                Happening::Redriven { by: None, to: None, job: entry.job, sent_as, edited: None }
            }
            Status::Discarded => Happening::Discarded { by: None },
            Status::Left => Happening::Left,
            Status::Aged => Happening::Aged,
        };
        vec![(entry.closed_at, what)]
    }

    fn handling(&self, Handling { by, job, letter, .. }: &Handling) -> Happening {
        let by = Some(by.clone());
        if letter.redriven_to.is_none() {
            return Happening::Discarded { by };
        }
        let edit = job.and_then(|job| self.edits.get(&(job, letter.message_id.clone())));
        let edited = edit.and_then(|edit| match self.records.get(&letter.message_id) {
            Some(original) => {
                let changes = Changes::between(original, edit)?;
                Some(changes.listed.into_iter().map(|change| change.path).collect())
            }
            None => Some(Vec::new()),
        });
        let (to, sent_as) = (letter.redriven_to.clone(), letter.sent_as.clone());
        Happening::Redriven { by, to, job: *job, sent_as, edited }
    }
}
