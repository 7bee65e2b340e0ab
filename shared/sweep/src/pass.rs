//! The rounds of one pass over a queue. Each batch is stored while the next is gathered.

use std::{collections::HashSet, time::Duration};

use dlo_model::{LetterKey, Mode, ledger::Reason};
use dlo_runtime::{
    Deadline,
    aws::{AwsError, Fault},
};
use dlo_store::StoreError;
use tokio::time::Instant;

use crate::{
    Ending, Intake, LockError, OpenLedger, QueueLock,
    committer::{Batch, Committer},
    held::{Deletion, HeldLetters},
    intake::Round,
    next_step::{PassState, Step, next_step},
};

/// The shortest long poll. A short poll asks only some of SQS's servers.
const LONG_POLL: Duration = Duration::from_secs(1);
const SHORT_POLL: Duration = Duration::ZERO;
/// A trickle never runs dry, so this often its letters are stored and the pass may end.
const WINDOW: Duration = Duration::from_secs(10);
/// Short, because a person waits for the pass, and it can end only between rounds.
const PERSONS_ROUND: Duration = Duration::from_secs(2);
const DELETES_REMEMBERED: usize = 50_000;

pub struct Pass<'l> {
    ledger: &'l mut OpenLedger,
    committer: &'l mut Committer,
    intake: &'l mut Intake,
    /// Being committed and deleted while the next round is gathered.
    pending: Option<Batch>,
    /// Archived, and not yet confirmed deleted.
    undeleted: Vec<LetterKey>,
    /// SQS can hand a letter over twice, and the second copy may be read after the first's delete.
    recently_deleted: HashSet<LetterKey>,
    pub state: PassState,
    /// How many new letters have been committed.
    pub new: u64,
    filed_when_sealed: u64,
    pub delete_error: Option<AwsError>,
    /// How long a round may last.
    round_time: Duration,
    deadline: Deadline,
}

impl QueueLock {
    /// Nothing, if the lock is on the ledger alone.
    pub(crate) fn pass(&mut self) -> Option<Pass<'_>> {
        let intake = self.intake.as_mut()?;
        let state = PassState {
            mode: intake.archiving.mode,
            is_fifo: intake.facts.arn.name().is_fifo(),
            backlog: intake.depth.total().saturating_sub(intake.held.count()),
            ..PassState::default()
        };
        Some(Pass {
            ledger: &mut self.ledger,
            committer: &mut self.committer,
            intake,
            pending: None,
            undeleted: Vec::new(),
            recently_deleted: HashSet::new(),
            state,
            new: 0,
            filed_when_sealed: 0,
            delete_error: None,
            round_time: WINDOW,
            deadline: self.deadline,
        })
    }

    /// Archives and holds every letter within reach, for `limit` at most. If letters keep arriving,
    /// it stops once it has as many as the queue had, and `is_enough` agrees.
    pub async fn hold_all(
        &mut self,
        limit: Duration,
        is_enough: impl Fn(&HeldLetters) -> bool,
    ) -> Result<Ending, LockError> {
        let receiving = self.deadline.at_most(limit);
        self.ledger.writer.counts.needs_sweep = true;
        let Some(mut pass) = self.pass() else { return Ok(Ending::Complete) };
        pass.round_time = PERSONS_ROUND;
        let has_enough =
            |state: &PassState, held: &HeldLetters| state.seen > state.backlog && is_enough(held);
        let ending = match pass.run_until(&receiving, has_enough).await {
            Err(LockError::Queue(error)) if error.fault() == Fault::OverLimit => {
                Ending::Short(Reason::InFlightCap)
            }
            ended => ended?,
        };
        self.commit().await?;
        Ok(ending)
    }

    /// How many letters a pass with this ending did not reach.
    pub fn unreached(&self, ending: Ending) -> u64 {
        match (&self.intake, ending) {
            (Some(intake), Ending::Short(_)) => {
                intake.depth.total().saturating_sub(intake.held.count())
            }
            _ => 0,
        }
    }

    /// Archives and holds what SQS hands over in about a second. Returns those not held already.
    pub async fn receive(&mut self, wait: Duration) -> Result<Vec<LetterKey>, LockError> {
        let Some(intake) = &mut self.intake else { return Ok(Vec::new()) };
        let round =
            intake.gather(&mut self.ledger, wait, &self.deadline.at_most(LONG_POLL)).await?;
        if !round.fresh.is_empty() {
            // A delete can succeed and leave the letter there.
            self.commit_and_delete_handled(&round.fresh).await?;
        }
        match round.error {
            Some(error) if error.fault() != Fault::OverLimit => Err(error.into()),
            _ => Ok(round.fresh),
        }
    }
}

impl Pass<'_> {
    pub async fn run(&mut self, receiving: &Deadline) -> Result<Ending, LockError> {
        self.run_until(receiving, |_, _| false).await
    }

    async fn run_until(
        &mut self,
        receiving: &Deadline,
        has_enough: impl Fn(&PassState, &HeldLetters) -> bool,
    ) -> Result<Ending, LockError> {
        self.ledger.load_pages(self.ledger.writer.pages_for_receiving(self.deadline.now())).await?;
        let mut window = Window::new(0);
        let has_waiting_turn = self.state.takes_turns() && self.intake.depth.visible > 0;
        let mut wait = if has_waiting_turn { SHORT_POLL } else { LONG_POLL };
        let mut is_move_check_due = true;
        loop {
            if is_move_check_due && self.intake.queue.is_being_moved(&self.intake.facts).await {
                self.settle().await?;
                return Ok(Ending::Short(Reason::MoveTaskRunning));
            }
            let round = self.round(wait, receiving).await?;
            self.state.seen_in_window = window.roll(self.state.seen);
            is_move_check_due = self.state.seen_in_window.is_some();
            let has_fresh = !round.fresh.is_empty();
            if round.is_full && has_fresh && !self.state.takes_turns() {
                continue;
            }

            self.settle().await?;
            if let Some(ending) = self.cut_short(&round, receiving)? {
                return Ok(ending);
            }
            // An empty short poll proves nothing, and after any letter its group may have more.
            let is_mid_turn = self.state.takes_turns() && (has_fresh || wait == SHORT_POLL);
            wait = if self.state.takes_turns() && has_fresh { SHORT_POLL } else { LONG_POLL };
            // SQS's count can be from before a burst, so it is not believed while letters still flow.
            let is_flowing = round.was_flowing && has_fresh && !self.state.takes_turns();
            if is_flowing || (is_mid_turn && self.state.seen_in_window.is_none()) {
                self.state.idle_rounds = 0;
            } else if let Some(ending) = self.judge(round).await? {
                return Ok(ending);
            } else if has_fresh && self.is_caught_up() && has_enough(&self.state, &self.intake.held)
            {
                return Ok(Ending::KeptUp);
            }
        }
    }

    /// Whether what SQS counts beyond the held letters is no more than has arrived meanwhile.
    fn is_caught_up(&self) -> bool {
        let arrived = self.state.seen.saturating_sub(self.state.backlog);
        self.intake.depth.total().saturating_sub(self.state.held) <= arrived
    }

    fn cut_short(&self, round: &Round, receiving: &Deadline) -> Result<Option<Ending>, AwsError> {
        if self.intake.progress.is_stopped() {
            return Ok(Some(Ending::Short(Reason::Interrupted)));
        }
        if receiving.remaining().is_zero() {
            return Ok(Some(Ending::Short(Reason::OutOfTime)));
        }
        match &round.error {
            Some(error) if error.fault() != Fault::Other => Err(error.clone()),
            _ => Ok(None),
        }
    }

    /// Asks SQS for the depth, and ends the pass if [`next_step`] says so.
    async fn judge(&mut self, round: Round) -> Result<Option<Ending>, AwsError> {
        self.intake.depth = self.intake.queue.facts().await?.depth;
        self.state.held = self.intake.held.count();
        self.state.has_receive_failed = round.error.is_some();
        self.state.idle_rounds =
            if round.fresh.is_empty() { self.state.idle_rounds + 1 } else { 0 };
        let failed_delete = self.delete_error.clone().filter(|_| !self.undeleted.is_empty());
        match (next_step(&self.state, self.intake.depth), round.error.or(failed_delete)) {
            (Step::Continue, _) => Ok(None),
            (Step::End(Ending::Short(_)), Some(error)) => Err(error),
            (Step::End(ending), _) => Ok(Some(ending)),
        }
    }

    /// Gathers the next batch while the last one is settled.
    async fn round(&mut self, wait: Duration, receiving: &Deadline) -> Result<Round, StoreError> {
        let (held, receiving) = (self.intake.held.clone(), receiving.at_most(self.round_time));
        let (round, deletion) = tokio::join!(
            self.intake.gather(self.ledger, wait, &receiving),
            commit_and_delete(self.committer, &held, self.pending.take()),
        );
        let settled = deletion.map(|deletion| self.note_settled(deletion));
        let fresh = round.iter().flat_map(|round| &round.fresh);
        self.state.seen += fresh.filter(|key| !self.recently_deleted.contains(key)).count() as u64;
        settled?;
        let round = round?;
        self.pending = Some(self.seal());
        Ok(round)
    }

    async fn settle(&mut self) -> Result<(), StoreError> {
        let deletion = commit_and_delete(self.committer, &self.intake.held, self.pending.take());
        let deletion = deletion.await?;
        self.note_settled(deletion);
        Ok(())
    }

    fn seal(&mut self) -> Batch {
        self.filed_when_sealed = self.intake.archiving.filed;
        let (segment, mut archived) = self.intake.archiving.take();
        archived.extend(self.undeleted.drain(..));
        let to_delete = match self.state.mode {
            Mode::Drain => Vec::from_iter(archived),
            Mode::Keep => Vec::new(),
        };
        let has_changed_status = !to_delete.is_empty() && self.ledger.writer.changed_pages() > 0;
        if segment.is_some() || has_changed_status {
            self.committer.seal(&mut self.ledger.writer, segment, to_delete)
        } else {
            self.committer.seal_deletes(to_delete)
        }
    }

    fn note_settled(&mut self, deletion: Option<Deletion>) {
        let Some(Deletion { deleted, undeleted, error }) = deletion else { return };
        self.new = self.filed_when_sealed;
        if self.recently_deleted.len() >= DELETES_REMEMBERED {
            self.recently_deleted.clear();
        }
        self.ledger.writer.unload_pages(self.deadline.now());
        for key in deleted {
            self.state.deleted += u64::from(self.recently_deleted.insert(key));
            self.ledger.writer.confirm_deleted(key);
        }
        self.undeleted.extend(undeleted);
        self.delete_error = error.or(self.delete_error.take());
    }
}

async fn commit_and_delete(
    committer: &mut Committer,
    held: &HeldLetters,
    batch: Option<Batch>,
) -> Result<Option<Deletion>, StoreError> {
    let Some(batch) = batch else { return Ok(None) };
    let committed = committer.commit(batch).await?;
    Ok(Some(held.delete(committed).await))
}

/// Counts the letters of each [`WINDOW`] of time.
struct Window {
    began_at: Instant,
    seen_before: u64,
}

impl Window {
    fn new(seen: u64) -> Self {
        Self { began_at: Instant::now(), seen_before: seen }
    }

    /// If its time is up, begins the next window and returns how many letters this one had.
    fn roll(&mut self, seen: u64) -> Option<u64> {
        if self.began_at.elapsed() < WINDOW {
            return None;
        }
        let letters = seen - self.seen_before;
        *self = Self::new(seen);
        Some(letters)
    }
}
