//! Making a plan. It fails, before anything is sent, if any chosen letter could not be.

use std::collections::HashMap;

use dlo_model::{
    LetterKey, Record, diagnosis,
    ledger::{CauseSource, IndexEntry, Status},
};
use dlo_queue::Queues;
use dlo_sweep::QueueLock;
use jiff::Timestamp;

use crate::{
    Filter, LetterSource, Plan, RedriveError, Request, Search, Selection,
    eligibility::{Breadth, ChosenAs, Exclusion, InQueue, eligibility},
    plan::ChosenLetter,
};

pub struct Planner<'a> {
    lock: &'a QueueLock,
    queues: &'a Queues,
    request: &'a Request,
    selection: Selection,
    breadth: Breadth,
    plan: Plan,
}

/// What holding the queue has shown of a letter, when `out_of_reach` letters were not handed over.
pub fn in_queue(lock: &QueueLock, key: LetterKey, out_of_reach: u64) -> InQueue {
    match (lock.holds(key), out_of_reach) {
        (true, _) => InQueue::Held,
        (false, 0) => InQueue::No,
        (false, _) => InQueue::Maybe,
    }
}

impl<'a> Planner<'a> {
    /// For a lock that holds all it can.
    pub async fn plan(
        lock: &'a QueueLock,
        queues: &'a Queues,
        request: &'a Request,
        out_of_reach: u64,
        now: Timestamp,
    ) -> Result<Plan, RedriveError> {
        let selection = Selection::new(request.filter.clone(), &[lock.counts()])?;
        let breadth = match &request.source {
            LetterSource::Open => Breadth::OpenOnly,
            LetterSource::Archive if !selection.names_letters() => Breadth::Unhandled,
            LetterSource::Archive | LetterSource::Edited(_) => Breadth::Named,
        };
        let plan = Plan { out_of_reach, ..Plan::empty(lock.counts().queue_arn.clone(), now) };
        let mut planner = Self { lock, queues, request, selection, breadth, plan };
        match &request.source {
            LetterSource::Edited(records) => planner.choose_edited(records).await?,
            LetterSource::Open | LetterSource::Archive => planner.choose_archived().await?,
        }
        planner.selection.require_ids_met(&format!("`{}`", planner.plan.queue.name()))?;
        Ok(planner.plan)
    }

    async fn choose_archived(&mut self) -> Result<(), RedriveError> {
        self.plan.reaches_more = self.plan.queue.name().is_fifo();
        let (index, now) = (self.lock.index(), self.plan.made_at);
        let is_among_open = self.breadth == Breadth::OpenOnly && !self.selection.has_unmet_ids();
        // The incidents' own counts then say how many are closed, and none of those is read.
        let counts_tell_closed = is_among_open && self.selection.takes_whole_incidents();
        let mut search = if counts_tell_closed {
            self.count_closed_letters();
            Search::among_open(index, &mut self.selection, now).await?
        } else if is_among_open {
            Search::among_recent(index, &mut self.selection, now).await?
        } else {
            Search::everywhere(&self.lock.ledger.store, index, &mut self.selection, now).await?
        };
        let is_uncounted = |entry: &IndexEntry| !counts_tell_closed || entry.status == Status::Open;

        while self.has_room() {
            let Some(letter) = search.next(&mut self.selection).await? else {
                let mut unreadable = search.unreadable(&self.selection).await?;
                unreadable.retain(is_uncounted);
                if self.consider_unreadable(&unreadable) > 0 {
                    self.plan.losses = search.losses().to_vec();
                }
                break;
            };
            if is_uncounted(&letter.entry) {
                self.consider(&letter.entry, &letter.record).await?;
            }
        }
        Ok(())
    }

    async fn choose_edited(&mut self, records: &[Record<'_>]) -> Result<(), RedriveError> {
        let originals = self.originals_of(records).await?;
        for record in records {
            // An id that was edited too would send a letter and leave its original open.
            let entry = (originals.get(&LetterKey::of(&record.message_id)))
                .ok_or_else(|| RedriveError::EditedId(record.message_id.to_string()))?;
            self.selection.note_met(entry);
            if self.has_room() && self.selection.matches(entry, record) {
                self.consider(entry, record).await?;
            }
        }
        Ok(())
    }

    async fn originals_of(
        &self,
        records: &[Record<'_>],
    ) -> Result<HashMap<LetterKey, IndexEntry>, RedriveError> {
        let message_ids = records.iter().map(|record| record.message_id.to_string()).collect();
        let mut named = Selection::new(Filter { message_ids, ..Filter::default() }, &[])?;
        let (store, index) = (&self.lock.ledger.store, self.lock.index());
        let mut search = Search::everywhere(store, index, &mut named, self.plan.made_at).await?;
        let mut originals = Vec::new();
        while let Some(letter) = search.next(&mut named).await? {
            originals.push(letter.entry);
        }
        originals.extend(search.unreadable(&named).await?);
        Ok(originals.into_iter().map(|entry| (entry.key(), entry)).collect())
    }

    fn has_room(&self) -> bool {
        self.request.has_room_after(self.plan.letters())
    }

    fn count_closed_letters(&mut self) {
        for (id, incident) in &self.lock.counts().incidents {
            if self.selection.takes_incident(*id) {
                let skipped = &mut self.plan.skipped;
                skipped.already_handled += incident.redriven + incident.discarded + incident.erased;
                skipped.no_longer_open += incident.left + incident.aged;
            }
        }
    }

    async fn consider(
        &mut self,
        entry: &IndexEntry,
        record: &Record<'_>,
    ) -> Result<(), RedriveError> {
        let Some(chosen_as) = self.judge(entry) else { return Ok(()) };
        if let Some(options) = self.request.redrive() {
            let destination = self.plan.routes.add(record, options, self.queues).await?;
            *self.plan.destinations.entry(destination).or_default() += 1;
            let expires_at = diagnosis::expires_at(&record.letter());
            self.plan.expired_tasks +=
                u64::from(expires_at.is_some_and(|at| at <= self.plan.made_at));
        }
        self.choose(entry, chosen_as);
        Ok(())
    }

    /// A letter that cannot be read cannot be sent, but it can be discarded. Returns how many of
    /// these the request would have taken.
    fn consider_unreadable(&mut self, entries: &[IndexEntry]) -> u64 {
        let needs_letter = self.request.redrive().is_some() || self.selection.reads_letters();
        let mut eligible = 0;
        for entry in entries {
            let Some(chosen_as) = self.judge(entry) else { continue };
            eligible += 1;
            if needs_letter {
                self.plan.skipped.unreadable += 1;
            } else if self.has_room() {
                self.choose(entry, chosen_as);
            }
        }
        eligible
    }

    /// Nothing, if the letter is left out. The plan then says why.
    fn judge(&mut self, entry: &IndexEntry) -> Option<ChosenAs> {
        let in_queue = in_queue(self.lock, entry.key(), self.plan.out_of_reach);
        match eligibility(entry, in_queue, self.breadth) {
            Ok(chosen_as) => return Some(chosen_as),
            Err(Exclusion::AlreadyHandled) => self.plan.skipped.already_handled += 1,
            Err(Exclusion::NoLongerOpen) => self.plan.skipped.no_longer_open += 1,
            Err(Exclusion::EarlierAttempt)
                if self.breadth == Breadth::Named || self.selection.names_letters() =>
            {
                self.plan.skipped.returned += 1;
            }
            Err(Exclusion::OutOfReach | Exclusion::EarlierAttempt) => {}
        }
        None
    }

    fn choose(&mut self, entry: &IndexEntry, chosen_as: ChosenAs) {
        self.plan.chosen.push(ChosenLetter::new(entry, chosen_as));
        self.plan.in_queue += u64::from(self.lock.holds(entry.key()));
        self.plan.cause_seen += u64::from(entry.cause == CauseSource::Seen);
        self.plan.cause_inferred += u64::from(entry.cause.is_inferred());
        self.plan.had_left += u64::from(chosen_as == ChosenAs::Closed);
        *self.plan.incidents.entry(entry.incident_id).or_default() += 1;
    }
}
