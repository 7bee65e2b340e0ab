//! Making a plan. It fails, before anything is sent, if any chosen letter could not be.

use std::collections::{HashMap, HashSet};

use dlo_model::{
    LetterKey, Record, diagnosis,
    ledger::{Approval, CauseSource, ChosenAs, IndexEntry, JobId, Status},
};
use dlo_store::{IndexReader, LetterReader};

use crate::{
    EditReview, Filter, LetterSource, Plan, QueueLocker, RedriveError, Request, Search, Selection,
    eligibility::{Breadth, Exclusion, eligibility},
    look::Look,
    plan::ChosenLetter,
};

pub struct Planner<'a> {
    locker: &'a QueueLocker,
    look: &'a Look,
    request: &'a Request,
    /// The letters of jobs that are being run.
    taken: &'a HashSet<LetterKey>,
    selection: Selection,
    breadth: Breadth,
    plan: Plan,
}

impl<'a> Planner<'a> {
    pub fn new(
        locker: &'a QueueLocker,
        look: &'a Look,
        request: &'a Request,
        taken: &'a HashSet<LetterKey>,
    ) -> Result<Self, RedriveError> {
        let counts = &look.snapshot.counts;
        let selection = Selection::new(request.filter.clone(), &[counts])?;
        let breadth = match &request.source {
            LetterSource::Open => Breadth::OpenOnly,
            LetterSource::Archive if !selection.names_letters() => Breadth::Unhandled,
            LetterSource::Archive | LetterSource::Edited(_) => Breadth::Named,
        };
        let plan = Plan {
            journal_at: counts.actions,
            reach: look.reach,
            out_of_reach: look.reach.out_of_reach,
            reaches_more: counts.queue_arn.name().is_fifo()
                && !matches!(request.source, LetterSource::Edited(_)),
            has_queue: look.has_queue,
            has_leftovers: look.has_leftovers,
            ..Plan::empty(counts.queue_arn.clone(), look.at)
        };
        Ok(Self { locker, look, request, taken, selection, breadth, plan })
    }

    pub async fn plan(mut self) -> Result<Plan, RedriveError> {
        match &self.request.source {
            LetterSource::Edited(records) => self.choose_edited(records).await?,
            LetterSource::Open | LetterSource::Archive => self.choose_archived().await?,
        }
        self.selection.require_ids_met(&format!("`{}`", self.plan.queue.name()))?;
        self.plan.reach.in_queue = self.plan.in_queue;
        self.review().await?;
        Ok(self.plan)
    }

    /// What is left of a job: its approved letters that are still as they were, and no others.
    pub async fn plan_the_rest(
        mut self,
        id: JobId,
        approval: &Approval,
    ) -> Result<Plan, RedriveError> {
        let approved: HashMap<_, _> = (approval.letters.iter())
            .flat_map(|letters| letters.keys.iter().map(|key| (*key, letters.chosen_as)))
            .collect();
        let edits = self.request.edits();
        let mut segments: Vec<_> = approval.letters.iter().map(|it| it.segment.clone()).collect();
        segments.sort();
        segments.dedup();
        let mut reader = LetterReader::new(self.index(), segments, self.look.at);
        let mut handled_by_name = 0;
        while let Some(letter) = reader.next().await? {
            let key = letter.entry.key();
            if let Some(chosen_as) = approved.get(&key) {
                self.breadth = Breadth::of(*chosen_as);
                handled_by_name += u64::from(letter.entry.job == Some(id));
                if letter.entry.sent_as.is_some()
                    && let Some(options) = self.request.redrive()
                {
                    // Its wave may still have to be watched.
                    self.plan
                        .routes
                        .add(&letter.record, options.to.as_ref(), &self.locker.directory)
                        .await?;
                }
                self.consider(&letter.entry, edits.get(&key).copied().unwrap_or(&letter.record))
                    .await?;
            }
        }
        let mut unreadable = reader.unreadable().await?;
        unreadable.retain(|entry| approved.contains_key(&entry.key()));
        if self.consider_unreadable(&unreadable) > 0 {
            self.plan.losses = reader.losses().to_vec();
        }
        self.plan.out_of_reach = if self.plan.reaches_more {
            // Some that were behind others have come within reach since, and are still the job's.
            let handled = self.look.snapshot.counts.jobs.get(&id).map_or(0, |job| job.handled);
            approval.reach.out_of_reach.saturating_sub(handled.saturating_sub(handled_by_name))
        } else {
            self.plan.out_of_reach.min(approval.reach.out_of_reach)
        };
        self.review().await?;
        Ok(Plan { made_at: approval.planned_at, reach: approval.reach, ..self.plan })
    }

    /// What a person should know of the chosen letters before they are sent.
    async fn review(&mut self) -> Result<(), RedriveError> {
        let Self { plan, locker, request, .. } = self;
        plan.pointers.check(locker.payloads.as_ref()).await;
        if matches!(request.source, LetterSource::Edited(_)) {
            let chosen = plan.chosen.iter().map(|letter| (letter.key, &letter.segment)).collect();
            let edits = EditReview::of(request, &chosen, &locker.store, plan.queue.name()).await?;
            plan.edits = Some(edits);
        }
        Ok(())
    }

    fn index(&self) -> IndexReader {
        IndexReader::new(self.locker.store.clone(), self.look.snapshot.clone())
    }

    async fn choose_archived(&mut self) -> Result<(), RedriveError> {
        let (index, now) = (self.index(), self.plan.made_at);
        let is_among_open = self.breadth == Breadth::OpenOnly && !self.selection.has_unmet_ids();
        // The incidents' own counts then say how many are closed, and none of those is read.
        let counts_tell_closed = is_among_open && self.selection.takes_whole_incidents();
        let mut search = if counts_tell_closed {
            self.count_closed_letters();
            Search::among_open(index, &mut self.selection, now).await?
        } else if is_among_open {
            Search::among_recent(index, &mut self.selection, now).await?
        } else {
            Search::everywhere(&self.locker.store, index, &mut self.selection, now).await?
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
        let (store, index) = (&self.locker.store, self.index());
        let mut search = Search::everywhere(store, index, &mut named, self.plan.made_at).await?;
        let mut originals = Vec::new();
        while let Some(letter) = search.next(&mut named).await? {
            originals.push(letter.entry);
        }
        originals.extend(search.unreadable(&named).await?);
        originals.extend(search.erased.into_values());
        Ok(originals.into_iter().map(|entry| (entry.key(), entry)).collect())
    }

    fn has_room(&self) -> bool {
        self.request.has_room_after(self.plan.letters())
    }

    fn count_closed_letters(&mut self) {
        for (id, incident) in &self.look.snapshot.counts.incidents {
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
            let destination =
                self.plan.routes.add(record, options.to.as_ref(), &self.locker.directory).await?;
            *self.plan.destinations.entry(destination).or_default() += 1;
            self.plan.pointers.note(record);
            if let Some(to) = &options.to {
                self.plan.diversion.note(record, to);
            }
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
        match eligibility(entry, self.look.in_queue(entry.key()), self.breadth) {
            Ok(_) if self.taken.contains(&entry.key()) => self.plan.skipped.in_another_job += 1,
            Ok(chosen_as) => return Some(chosen_as),
            Err(Exclusion::AlreadyHandled) => self.plan.skipped.already_handled += 1,
            Err(Exclusion::NoLongerOpen) => self.plan.skipped.no_longer_open += 1,
            Err(Exclusion::EarlierAttempt)
                if self.breadth == Breadth::Named || self.selection.names_letters() =>
            {
                self.plan.skipped.returned += 1;
            }
            Err(Exclusion::EarlierAttempt) => {}
        }
        None
    }

    fn choose(&mut self, entry: &IndexEntry, chosen_as: ChosenAs) {
        self.plan.chosen.push(ChosenLetter::new(entry, chosen_as));
        self.plan.in_queue += u64::from(entry.is_kept() && chosen_as == ChosenAs::Open);
        self.plan.cause_seen += u64::from(entry.cause == CauseSource::Seen);
        self.plan.cause_inferred += u64::from(entry.cause.is_inferred());
        self.plan.had_left += u64::from(chosen_as == ChosenAs::Closed);
        *self.plan.incidents.entry(entry.incident_id).or_default() += 1;
    }
}
