//! A turn with the queue, in which kept letters are held, sent and deleted.

use std::{collections::HashSet, time::Duration};

use dlo_model::{
    LetterKey,
    ledger::{IndexEntry, Reason},
};
use dlo_sweep::{Ending, HeldLetters, QueueLock};
use tokio::time::Instant;

use super::{
    pending::{PendingLetter, PendingLetters},
    state::{Runner, attend},
};
use crate::{
    LONGEST_TURN, Purpose, RedriveError,
    eligibility::{Breadth, Exclusion, InQueue, eligibility},
    plan::ChosenLetter,
};

pub const LONGEST_RECEIVING: Duration = Duration::from_secs(10);
/// How many long polls in a row may bring nothing before FIFO letters count as out of reach.
const IDLE_POLLS: u32 = 3;
const LONG_POLL: Duration = Duration::from_secs(1);
/// Turns in a row that may reach none of the job's letters, while another reader holds them.
const IDLE_TURNS: u32 = 2;

impl Runner<'_> {
    /// Until the wave is whole, there are none left, or the job must stop.
    pub async fn handle_kept(&mut self) -> Result<(), RedriveError> {
        let (locker, plan) = (self.locker, self.plan);
        let mut idle_turns = 0;
        while self.may_go_on() && self.has_letters() && self.archived.count() == 0 {
            let before = (self.kept.len(), self.behind.letters);
            let work = async |lock: &mut QueueLock| Box::pin(self.take_turn(lock)).await;
            let ending = locker.hold(&plan.queue, Purpose::Letters, work).await?;
            if before != (self.kept.len(), self.behind.letters) || self.sender.is_throttled() {
                idle_turns = 0;
                continue;
            }
            idle_turns += 1;
            let has_seen_all =
                matches!(ending, Ending::Complete | Ending::Short(Reason::FifoGroupBlocked));
            let is_in_vain = if self.find_causes_behind().await? {
                idle_turns > IDLE_TURNS
            } else {
                has_seen_all || idle_turns >= IDLE_TURNS
            };
            if is_in_vain && self.may_go_on() {
                self.give_up_on_the_rest(ending);
            }
        }
        Ok(())
    }

    /// A sweep may have drained kept letters between two turns. The archive then sends them.
    fn take_up_drained(&mut self, lock: &QueueLock) {
        let is_drained = |letter: &&ChosenLetter| {
            !lock.holds(letter.key)
                && lock.ledger.writer.entry(letter.key).is_some_and(IndexEntry::is_drained)
        };
        let (drained, kept) = self.kept.iter().copied().partition(is_drained);
        self.kept = kept;
        self.archived =
            PendingLetters::new(drained, self.request, &self.locker.store, self.plan.queue.name());
    }

    fn give_up_on_the_rest(&mut self, last_turn: Ending) {
        // If that turn held the whole queue, the letters that were behind are not the job's.
        let may_be_behind = self.expects_more() && last_turn != Ending::Complete;
        let behind = if may_be_behind { self.behind.letters } else { 0 };
        let is_handled = |key| self.stored.handled_by_others.contains(key);
        let handled = self.kept.iter().filter(|letter| is_handled(&letter.key)).count();
        self.outcome.already_handled += handled as u64;
        self.outcome.not_reached += (self.kept.len() - handled) as u64 + behind;
        self.kept.clear();
        self.behind.letters = 0;
    }

    async fn take_turn(&mut self, lock: &mut QueueLock) -> Result<Ending, RedriveError> {
        let ends_at = Instant::now() + LONGEST_TURN;
        let needed = self.kept.len().min(self.quota().try_into().unwrap_or(usize::MAX));
        let is_enough = |held: &HeldLetters| {
            self.kept.iter().filter(|it| held.contains(it.key)).count() >= needed
        };
        let ending = self.locker.hold_all(lock, LONGEST_RECEIVING, is_enough).await?;
        // An earlier run may have died between its journal and its deletes.
        lock.commit_and_delete_handled(&lock.held()).await?;
        let segments = self.kept.iter().map(|letter| letter.segment.clone()).collect();
        lock.ledger.load_entries_in(&segments).await?;
        self.take_up_drained(lock);
        if self.archived.count() > 0 {
            return Ok(ending);
        }
        if ending == Ending::Complete {
            self.behind.letters = self.behind.letters.min(lock.held().len() as u64);
        }

        let mut idle_polls = 0;
        loop {
            self.note_returns(attend(lock, self.stored.id, self.locker.deadline.now()));
            self.catch_up().await?;
            if !self.may_go_on() || !self.has_letters() || Instant::now() >= ends_at {
                return Ok(ending);
            }
            if self.send_held(lock, ends_at).await? > 0 {
                idle_polls = 0;
            } else if !self.plan.queue.name().is_fifo() || idle_polls >= IDLE_POLLS {
                return Ok(ending);
            } else if lock.receive(LONG_POLL).await?.is_empty() {
                idle_polls += 1;
            }
        }
    }

    /// Returns how many of the job's letters it has dealt with, one way or another.
    async fn send_held(
        &mut self,
        lock: &mut QueueLock,
        ends_at: Instant,
    ) -> Result<usize, RedriveError> {
        let held: Vec<_> =
            self.kept.iter().copied().filter(|letter| lock.holds(letter.key)).collect();
        let is_behind = held.is_empty();
        let mut pending =
            PendingLetters::new(held, self.request, &self.locker.store, self.plan.queue.name());
        if is_behind {
            pending.put_back(self.newly_within_reach(lock).await?);
        }
        let mut done = HashSet::new();
        while self.may_go_on() && Instant::now() < ends_at {
            let letters = pending.take(self.step_length()).await?;
            if letters.is_empty() {
                done.extend(self.note_unreadable(pending.take_unreadable()));
                break;
            }
            let (keys, unsent) = self.step_and_delete(lock, letters).await?;
            done.extend(keys);
            pending.put_back(unsent);
            // Returns show at once, and so do the next letters of a FIFO group.
            lock.receive(Duration::ZERO).await?;
            self.note_returns(attend(lock, self.stored.id, self.locker.deadline.now()));
            self.catch_up().await?;
        }
        self.kept.retain(|letter| !done.contains(&letter.key));
        if is_behind {
            self.behind.letters = self.behind.letters.saturating_sub(done.len() as u64);
        }
        let dealt_with = done.len();
        // One that was refused is still held, and must not be taken for a new one.
        self.behind.passed_over.extend(done.into_iter().filter(|key| lock.holds(*key)));
        Ok(dealt_with)
    }

    /// Returns the letters that are dealt with, and those that the step had no time for.
    async fn step_and_delete(
        &mut self,
        lock: &mut QueueLock,
        mut letters: Vec<PendingLetter>,
    ) -> Result<(Vec<LetterKey>, Vec<PendingLetter>), RedriveError> {
        // A run that lost its lease to us may since have recorded its last step.
        lock.ledger.catch_up_with_journal().await?;
        let mut keys: Vec<_> = letters.iter().map(|letter| letter.chosen.key).collect();
        letters.retain(|letter| self.is_still_eligible(letter, lock));

        let (job_lease, queue_lock) = (self.lease.clone(), &*lock);
        let confirm_leases = async || {
            job_lease.confirm().await?;
            queue_lock.confirm().await
        };
        let stepped = self.step(letters, &confirm_leases).await;
        // What was recorded is deleted, even if the step then failed.
        let deleted = async {
            lock.ledger.catch_up_with_journal().await?;
            Ok::<_, RedriveError>(lock.commit_and_delete_handled(&keys).await?)
        };
        let deleted = deleted.await;
        let unsent = stepped?;
        deleted?;
        keys.retain(|key| unsent.iter().all(|letter| letter.chosen.key != *key));
        Ok((keys, unsent))
    }

    /// Reads the letter's status again, and counts it if it is left out.
    fn is_still_eligible(&mut self, letter: &PendingLetter, lock: &QueueLock) -> bool {
        let key = letter.chosen.key;
        let in_queue = if lock.holds(key) { InQueue::Maybe } else { InQueue::No };
        let entry = lock.ledger.writer.entry(key);
        match entry.map_or(Err(Exclusion::NoLongerOpen), |entry| {
            eligibility(entry, in_queue, Breadth::OpenOnly)
        }) {
            Ok(_) => return true,
            Err(Exclusion::AlreadyHandled | Exclusion::EarlierAttempt) => {
                self.outcome.already_handled += 1
            }
            // It has slipped from our hold.
            Err(Exclusion::NoLongerOpen) => {
                self.outcome.not_reached += 1;
                if let Some(record) = &letter.record {
                    self.sender.block_group_of(record);
                }
            }
        }
        false
    }
}
