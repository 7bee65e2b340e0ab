//! Carrying out a plan, a step at a time.

use std::{
    collections::{HashSet, VecDeque},
    time::Duration,
};

use dlo_model::{
    Letter, Record,
    ledger::{Deed, Handled, LetterKey, State},
};
use dlo_runtime::Run;
use dlo_sweep::{Custody, Sweeper};
use jiff::Timestamp;

use super::{
    Outcome, Plan, Progress, Records, Request, Source, Stop, Verdict, check, send::Sender,
};

/// A step is a second's worth of letters within these bounds. It is what a crash can send twice.
const STEP_MAX_LETTERS: usize = 500;
const STEP_MAX_BYTES: usize = 8 << 20;
/// Rounds of receives between two steps, so that returns are seen even in a flood of arrivals.
const ROUNDS_PER_STEP: usize = 5;
const IDLE_ROUNDS: u32 = 3;

pub(super) struct Execution<'a> {
    sweeper: &'a Sweeper,
    request: &'a Request,
    pub custody: &'a mut Custody,
    pub plan: Plan,
    pub outcome: &'a mut Outcome,
    pub progress: &'a dyn Fn(Progress),
    pub run: Run,
    started_at: Timestamp,
    sender: Sender,
    records: Records,
    /// FIFO letters that came within reach when those before them went.
    behind: VecDeque<(LetterKey, Record<'static>)>,
    /// The ids of our copies. SQS keeps the id when it dead-letters one.
    sent_as: HashSet<LetterKey>,
}

/// `outcome` is right as far as it got, even after an error.
pub async fn execute(
    sweeper: &Sweeper,
    custody: &mut Custody,
    request: &Request,
    plan: Plan,
    (outcome, progress): (&mut Outcome, &dyn Fn(Progress)),
    run: &Run,
) -> anyhow::Result<()> {
    let records = match &request.source {
        Source::Edited(records) => Records::Edited(records.clone(), 0),
        Source::Open | Source::Archive => Records::in_segments(plan.segments.clone()),
    };
    let sender = Sender::new(request.redrive.as_ref().map_or(f64::MAX, |it| it.per_second), *run);
    let (behind, sent_as, started_at) = (VecDeque::new(), HashSet::new(), run.now());
    Execution {
        sweeper,
        request,
        custody,
        plan,
        outcome,
        progress,
        run: *run,
        started_at,
        sender,
        records,
        behind,
        sent_as,
    }
    .work()
    .await
}

impl Execution<'_> {
    async fn work(mut self) -> anyhow::Result<()> {
        // An earlier run may have died between its journal and its deletes.
        self.custody.delete_handled(&self.custody.held()).await?;
        if let Some(redrive) = &self.request.redrive
            && let Some(wait) = self.plan.canary_wait(redrive)
        {
            self.outcome.canary = self.canary(redrive, wait).await?;
            if self.outcome.canary.is_some_and(|verdict| verdict != Verdict::Passed) {
                self.outcome.stopped =
                    Some(if self.is_interrupted() { Stop::Interrupted } else { Stop::Canary });
                return Ok(());
            }
        }

        let mut idle_rounds = 0;
        while self.may_go_on() {
            let step = self.next_step(self.step_length()).await?;
            if step.is_empty() && (idle_rounds == IDLE_ROUNDS || !self.expects_more()) {
                self.outcome.not_reached +=
                    if self.has_room() { self.plan.out_of_reach } else { 0 };
                break;
            }
            self.handle(&step).await?;
            let fresh = self.look(Duration::from_secs(step.is_empty().into())).await?;
            idle_rounds = if step.is_empty() && fresh == 0 { idle_rounds + 1 } else { 0 };
        }
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.sweeper.watch.is_stopped()
    }

    fn may_go_on(&mut self) -> bool {
        let is_failing =
            self.request.redrive.as_ref().is_some_and(|it| self.outcome.returned > it.max_returns);
        self.outcome.stopped = is_failing
            .then_some(Stop::TooManyReturns)
            .or(self.is_interrupted().then_some(Stop::Interrupted));
        self.outcome.stopped.is_none()
    }

    fn has_room(&self) -> bool {
        let taken = self.outcome.sent
            + self.outcome.discarded
            + (self.plan.chosen.len() + self.behind.len()) as u64;
        self.request.limit.is_none_or(|limit| taken < limit)
    }

    fn expects_more(&self) -> bool {
        let has_made_way = self.outcome.sent + self.outcome.discarded > 0;
        has_made_way && self.plan.reaches_more && self.plan.out_of_reach > 0 && self.has_room()
    }

    fn step_length(&self) -> usize {
        let per_second = self.request.redrive.as_ref().map_or(f64::MAX, |it| it.per_second);
        (1..=STEP_MAX_LETTERS)
            .find(|length| f64::from(u16::try_from(*length).unwrap_or(u16::MAX)) >= per_second)
            .unwrap_or(STEP_MAX_LETTERS)
    }

    /// Each letter with whether it is open.
    pub async fn next_step(
        &mut self,
        length: usize,
    ) -> anyhow::Result<Vec<(Record<'static>, bool)>> {
        let (mut step, mut bytes) = (Vec::new(), 0);
        while step.len() < length && bytes < STEP_MAX_BYTES {
            let (key, record, is_open) = match self.records.next(self.custody).await? {
                Some((key, record)) => match self.plan.chosen.remove(&key) {
                    Some(is_open) => (key, record, is_open),
                    None => continue,
                },
                None => match self.behind.pop_front() {
                    Some((key, record)) => (key, record, true),
                    None => break,
                },
            };
            if is_open && self.custody.tally.is_kept(key) && !self.custody.holds(key) {
                // It has expired, been purged or slipped from our hold since the plan was made.
                self.outcome.not_reached += 1;
                self.sender.block_group_of(&record);
                continue;
            }
            bytes += check::size_bytes(&record);
            step.push((record, is_open));
        }
        Ok(step)
    }

    pub async fn handle(&mut self, step: &[(Record<'static>, bool)]) -> anyhow::Result<()> {
        self.custody.archive_arrivals().await?;
        let entry = |(record, was_open): &(Record<'_>, bool)| Handled::of(record, *was_open);
        let (mut handled, mut sending) = (Vec::new(), Ok(()));
        if let Some(redrive) = &self.request.redrive {
            let routed: Vec<_> = step
                .iter()
                .filter_map(|it| Some((it, self.plan.destination(&it.0, redrive)?)))
                .collect();
            let addressed: Vec<_> =
                routed.iter().map(|((record, _), destination)| (record, *destination)).collect();
            let mut results = Vec::new();
            sending = self.sender.send(&addressed, &mut results).await;
            for ((letter, destination), result) in routed.into_iter().zip(results) {
                match result {
                    Ok(id) => {
                        self.sent_as.insert(LetterKey::of(&id));
                        handled.push(Handled {
                            redriven_to: Some(destination.facts.arn.name().clone()),
                            sent_as: Some(id),
                            ..entry(letter)
                        });
                    }
                    Err(reason) => *self.outcome.refused.entry(reason).or_default() += 1,
                }
            }
            self.outcome.sent += handled.len() as u64;
        } else {
            handled.extend(step.iter().map(entry));
            self.outcome.discarded += handled.len() as u64;
        }

        if !handled.is_empty() {
            let keys: Vec<_> = handled.iter().map(|it| LetterKey::of(&it.message_id)).collect();
            self.custody.record(&self.request.by, Deed::Letters(handled)).await?;
            self.custody.delete_handled(&keys).await?;
            (self.progress)(Progress::Handled(keys.len() as u64));
        }
        Ok(sending?)
    }

    /// Holds what has come within reach, and returns how many letters that was.
    pub async fn look(&mut self, wait: Duration) -> anyhow::Result<u64> {
        let mut fresh = 0;
        for round in 0..ROUNDS_PER_STEP {
            let mut met = Vec::new();
            let wait = if round == 0 { wait } else { Duration::ZERO };
            fresh += self.custody.receive(wait, |letter| met.push(letter.clone())).await?;
            if met.is_empty() {
                break;
            }
            let keys: Vec<_> = met.iter().map(|letter| LetterKey::of(&letter.message_id)).collect();
            for letter in &met {
                self.meet(letter).await?;
            }
            // A delete can succeed and leave the letter there.
            self.custody.delete_handled(&keys).await?;
        }
        Ok(fresh)
    }

    pub async fn meet(&mut self, letter: &Letter) -> anyhow::Result<()> {
        let key = LetterKey::of(&letter.message_id);
        if self.sent_as.remove(&key) {
            self.outcome.returned += 1;
            return Ok(());
        }
        let Some((incident, State::Kept)) = self.custody.tally.standing(key) else { return Ok(()) };
        let was_waiting = letter.sent_at().is_some_and(|at| at <= self.started_at)
            && !self.plan.chosen.contains_key(&key);
        if !was_waiting || !self.expects_more() {
            return Ok(());
        }
        self.plan.out_of_reach -= 1;
        let counts = &self.custody.tally.counts;
        let diagnosis = counts.profile.diagnoser.diagnose(letter, &counts.queue_arn);
        let record = Record::new(letter, &counts.queue_arn, &diagnosis, incident, self.run.now())
            .into_owned();
        if self.request.filter.matches(&record) {
            if let Some(redrive) = &self.request.redrive {
                self.plan.route(&record, redrive, &self.sweeper.queues).await?;
            }
            self.behind.push_back((key, record));
        }
        Ok(())
    }
}
