//! Carrying out a plan, a step at a time.

use std::{
    collections::{BTreeSet, HashSet},
    time::Duration,
};

use dlo_model::{
    LetterKey,
    ledger::{ActionKind, HandledLetter, IndexEntry},
};
use dlo_sweep::QueueLock;

use crate::{
    Destination, Outcome, Plan, QueueLocker, RedriveError, RedriveOptions, Request, Selection,
    StopReason, Update,
    eligibility::{ChosenAs, Exclusion, eligibility},
    pending::{PendingLetter, PendingLetters},
    plan::ChosenLetter,
    planner::in_queue,
    routes::Routes,
    sender::Sender,
};

/// A step is a second's worth of letters, and at most this many. It is what a crash can send twice.
const STEP_MAX_LETTERS: u16 = 500;
/// Rounds of receives between two steps, so that returns are seen even in a flood of arrivals.
const ROUNDS_PER_STEP: usize = 5;
/// How many long polls in a row may bring nothing before FIFO letters count as out of reach.
const IDLE_POLLS: u32 = 3;
const LONG_POLL: Duration = Duration::from_secs(1);

pub struct Execution<'a> {
    pub locker: &'a QueueLocker,
    pub lock: &'a mut QueueLock,
    request: &'a Request,
    pub plan: &'a Plan,
    /// It is right as far as it got, even after an error.
    pub outcome: &'a mut Outcome,
    /// Letters in the queue that SQS has not handed over yet.
    pub out_of_reach: u64,
    /// Where the last letter went.
    pub last_destination: Option<Destination>,
    pending: PendingLetters,
    routes: Routes,
    sender: Sender,
    /// The ids of our copies. SQS keeps the id when it dead-letters one.
    copies: HashSet<LetterKey>,
}

impl<'a> Execution<'a> {
    pub fn new(
        locker: &'a QueueLocker,
        lock: &'a mut QueueLock,
        (request, plan): (&'a Request, &'a Plan),
        out_of_reach: u64,
        outcome: &'a mut Outcome,
    ) -> Self {
        outcome.unreadable = plan.skipped.unreadable;
        outcome.losses = plan.losses.iter().map(ToString::to_string).collect();
        let per_second = request.redrive().map_or(f64::MAX, |options| options.per_second);
        Self {
            pending: PendingLetters::new(plan, request, &locker.store),
            routes: plan.routes.clone(),
            sender: Sender::new(per_second, locker.for_next_turn()),
            copies: HashSet::new(),
            last_destination: None,
            locker,
            lock,
            request,
            plan,
            outcome,
            out_of_reach,
        }
    }

    pub async fn handle_the_rest(mut self) -> Result<(), RedriveError> {
        let mut idle_polls = 0;
        loop {
            self.outcome.stopped = self.reason_to_stop();
            if self.outcome.stopped.is_some() {
                return Ok(());
            }
            if self.step(self.step_length()).await? > 0 {
                self.poll_queue(Duration::ZERO).await?;
                idle_polls = 0;
            } else if self.expects_more() && idle_polls < IDLE_POLLS {
                let received = self.poll_queue(LONG_POLL).await?;
                idle_polls = if received == 0 { idle_polls + 1 } else { 0 };
            } else {
                break;
            }
        }
        if self.has_room() {
            self.outcome.not_reached += self.out_of_reach.min(self.plan.out_of_reach);
        }
        let (unreadable, losses) = self.pending.into_unreadable();
        self.outcome.unreadable += unreadable;
        self.outcome.losses.extend(losses.iter().map(ToString::to_string));
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.locker.progress.is_stopped()
    }

    fn reason_to_stop(&self) -> Option<StopReason> {
        if self.request.redrive().is_some_and(|it| self.outcome.returned > it.max_returns) {
            return Some(StopReason::TooManyReturns);
        }
        self.is_interrupted().then_some(StopReason::Interrupted)
    }

    fn has_room(&self) -> bool {
        self.request.has_room_after(self.outcome.handled() + self.pending.count())
    }

    /// Whether letters that were behind others in their FIFO groups may now come within reach.
    fn expects_more(&self) -> bool {
        let were_blocked = self.plan.reaches_more && self.plan.out_of_reach > 0;
        were_blocked && self.out_of_reach > 0 && self.outcome.handled() > 0 && self.has_room()
    }

    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is 1 to 500")]
    fn step_length(&self) -> usize {
        let per_second = self.request.redrive().map_or(f64::MAX, |options| options.per_second);
        per_second.ceil().clamp(1.0, STEP_MAX_LETTERS.into()) as usize
    }

    /// Handles up to `length` letters. Returns how many it looked at, which is 0 only at the end.
    pub async fn step(&mut self, length: usize) -> Result<usize, RedriveError> {
        let taken = self.pending.take(length).await?;
        let looked_at = taken.len();
        let letters = self.still_eligible(taken).await?;

        let mut handled = Vec::new();
        let sending = if let Some(options) = self.request.redrive() {
            self.send(letters, options, &mut handled).await
        } else {
            // The journal takes an entry from anyone, so it cannot turn away a lost lease.
            self.lock.confirm().await?;
            handled.extend(letters.iter().map(|(_, entry)| HandledLetter::of(entry)));
            Ok(())
        };
        // What was sent is recorded even if the step then failed, or the lease was lost.
        if !handled.is_empty() {
            let keys: Vec<_> = handled.iter().map(|it| LetterKey::of(&it.message_id)).collect();
            self.lock.record(&self.locker.person, ActionKind::Letters(handled)).await?;
            if self.request.redrive().is_none() {
                self.outcome.discarded += keys.len() as u64;
            }
            self.lock.commit_and_delete_handled(&keys).await?;
            self.locker.notify(Update::Handled(self.outcome.handled()));
        }
        sending.map(|()| looked_at)
    }

    /// Reads each letter's status again, since the plan may be minutes old.
    async fn still_eligible(
        &mut self,
        letters: Vec<PendingLetter>,
    ) -> Result<Vec<(PendingLetter, IndexEntry)>, RedriveError> {
        if letters.is_empty() {
            return Ok(Vec::new());
        }
        // A run that lost its lease to us may since have recorded its last step.
        self.lock.ledger.catch_up_with_journal().await?;
        let segments = letters.iter().map(|letter| letter.chosen.segment.clone()).collect();
        self.lock.ledger.load_entries_in(&segments).await?;

        let mut eligible = Vec::new();
        for letter in letters {
            let Some(entry) = self.entry_of(&letter) else { continue };
            let in_queue = in_queue(self.lock, letter.chosen.key, self.out_of_reach);
            match eligibility(&entry, in_queue, letter.chosen.chosen_as.breadth()) {
                Ok(_) => eligible.push((letter, entry)),
                Err(Exclusion::AlreadyHandled | Exclusion::EarlierAttempt) => {
                    self.outcome.already_handled += 1;
                }
                // It has expired, been purged or slipped from our hold.
                Err(Exclusion::NoLongerOpen | Exclusion::OutOfReach) => {
                    self.outcome.not_reached += 1;
                    if let Some(record) = &letter.record {
                        self.sender.block_group_of(record);
                    }
                }
            }
        }
        Ok(eligible)
    }

    /// A letter that was stored and never committed has no entry yet, so its record gives one.
    fn entry_of(&self, letter: &PendingLetter) -> Option<IndexEntry> {
        let indexed = self.lock.ledger.writer.entry(letter.chosen.key).cloned();
        indexed.or_else(|| {
            Some(IndexEntry::of(letter.record.as_ref()?, letter.chosen.segment.clone()))
        })
    }

    async fn send(
        &mut self,
        letters: Vec<(PendingLetter, IndexEntry)>,
        options: &RedriveOptions,
        handled: &mut Vec<HandledLetter>,
    ) -> Result<(), RedriveError> {
        // The plan has found a destination for every letter, so none is dropped here.
        let addressed: Vec<_> = (letters.iter())
            .map_while(|(letter, _)| letter.record.as_deref())
            .map_while(|record| Some((record, self.routes.of(record, options)?)))
            .collect();
        let mut results = Vec::new();
        let sending = self.sender.send(self.lock, &addressed, &mut results).await;

        let answered = results.len();
        for (((_, entry), (_, destination)), result) in letters.iter().zip(&addressed).zip(results)
        {
            match result {
                Ok(id) => {
                    self.copies.insert(LetterKey::of(&id));
                    handled.push(HandledLetter {
                        redriven_to: Some(destination.facts.arn.name().clone()),
                        sent_as: Some(id),
                        ..HandledLetter::of(entry)
                    });
                }
                Err(reason) => *self.outcome.refused.entry(reason).or_default() += 1,
            }
        }
        self.outcome.sent += handled.len() as u64;
        self.last_destination = addressed.last().map(|(_, destination)| (*destination).clone());
        let routed = addressed.len();
        let unsent = letters.into_iter().take(routed).skip(answered);
        self.pending.put_back(unsent.map(|(letter, _)| letter));
        sending
    }

    /// Holds what has come within reach, and returns how many letters that was.
    pub async fn poll_queue(&mut self, wait: Duration) -> Result<usize, RedriveError> {
        let mut received = 0;
        for round in 0..ROUNDS_PER_STEP {
            let keys = self.lock.receive(if round == 0 { wait } else { Duration::ZERO }).await?;
            if keys.is_empty() {
                break;
            }
            received += keys.len();
            self.on_received(&keys).await?;
        }
        Ok(received)
    }

    /// Counts the returns among letters that are newly held, and takes those that were waiting.
    pub async fn on_received(&mut self, keys: &[LetterKey]) -> Result<(), RedriveError> {
        let mut waiting = Vec::new();
        for key in keys {
            if self.copies.remove(key) {
                self.outcome.returned += 1;
            } else if let Some(entry) = self.lock.ledger.writer.entry(*key)
                && entry.is_kept()
                && entry.sent_at <= self.plan.made_at
                && self.expects_more()
            {
                self.out_of_reach -= 1;
                waiting.push(entry.clone());
            }
        }
        if waiting.is_empty() { Ok(()) } else { self.take_waiting(waiting).await }
    }

    /// They are read back from the archive, which has them in the order of their groups.
    async fn take_waiting(&mut self, mut entries: Vec<IndexEntry>) -> Result<(), RedriveError> {
        let selection = Selection::new(self.request.filter.clone(), &[self.lock.counts()])?;
        let segments: BTreeSet<_> = entries.iter().map(|entry| entry.segment.clone()).collect();
        let mut reader = self.locker.store.read_segments(self.plan.queue.name(), segments);
        while let Some((_, record)) = reader.next().await? {
            let position = entries.iter().position(|entry| entry.message_id == record.message_id);
            let Some(entry) = position.map(|position| entries.swap_remove(position)) else {
                continue;
            };
            if self.has_room() && selection.matches(&entry, &record) {
                if let Some(options) = self.request.redrive() {
                    self.routes.add(&record, options, &self.locker.queues).await?;
                }
                let chosen = ChosenLetter::new(&entry, ChosenAs::Open);
                self.pending.add_behind(PendingLetter { chosen, record: Some(Box::new(record)) });
            }
        }
        self.outcome.not_reached += entries.len() as u64;
        Ok(())
    }
}
