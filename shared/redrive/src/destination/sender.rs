//! Sending letters on: in batches, at a steady rate, and in order within each FIFO group.

use std::{collections::HashSet, time::Duration};

use dlo_model::Record;
use dlo_queue::{EntryResults, is_throttle};
use dlo_runtime::Deadline;
use dlo_store::StoreError;
use futures::{StreamExt, stream::FuturesUnordered};
use tokio::time::{Instant, sleep_until};

use super::{
    batch::{call, next_batch},
    delivery::Parcel,
    route::Route,
};
use crate::{RedriveError, check::group};

/// A step's calls are begun for this long at most, however slowly they are answered. Until its
/// letters are recorded, a crash would send them again.
const STEP_MAX_TIME: Duration = Duration::from_millis(1_500);
/// Calls overlap, so that the time that each takes does not lower the rate.
const CALLS_AT_ONCE: usize = 32;
/// How far sending may catch up, so that the bookkeeping between steps does not lower it either.
const CATCH_UP: Duration = Duration::from_millis(200);
const THROTTLE_PAUSE: Duration = Duration::from_millis(500);
/// A throttle is an error only when it has let no letter through for this long.
const THROTTLE_PATIENCE: Duration = Duration::from_mins(5);

pub type Addressed<'a> = (&'a Record<'static>, &'a Route);
/// A letter's new id, or why it was refused. Nothing, if it is still to be sent.
pub type Answer = Option<Result<String, String>>;

pub struct Sender {
    per_second: f64,
    next_at: Instant,
    /// FIFO groups with a letter that was not sent. None of theirs may overtake it.
    blocked: HashSet<String>,
    throttled_since: Option<Instant>,
    deadline: Deadline,
}

impl Sender {
    pub fn new(per_second: f64, deadline: Deadline) -> Self {
        let (next_at, blocked) = (Instant::now(), HashSet::new());
        Self { per_second, next_at, blocked, throttled_since: None, deadline }
    }

    /// Whether the destination is throttling every send, and is still being waited for.
    pub fn is_throttled(&self) -> bool {
        self.throttled_since.is_some_and(|since| since.elapsed() < THROTTLE_PATIENCE)
    }

    pub fn block_group_of(&mut self, record: &Record<'_>) {
        self.blocked.extend(group(record).map(str::to_owned));
    }

    /// Puts one answer for each letter into `answers`, even if it then fails. A step that runs out
    /// of time, is throttled or fails begins no more calls, and waits for those that it has begun.
    pub async fn send(
        &mut self,
        confirm_lease: &impl AsyncFn() -> Result<(), StoreError>,
        letters: &[Addressed<'_>],
        answers: &mut Vec<Answer>,
    ) -> Result<(), RedriveError> {
        let parcels: Vec<_> = letters.iter().map(parcel).collect();
        answers.resize(parcels.len(), None);
        let mut waiting: Vec<_> = (0..parcels.len()).collect();
        let (mut calls, mut busy_groups) = (FuturesUnordered::new(), HashSet::new());
        let (run, mut failure) = (self.deadline, None);
        let mut ends_at = self.next_at.max(Instant::now()) + STEP_MAX_TIME;
        loop {
            self.refuse_blocked(&parcels, &mut waiting, answers);
            let may_call = calls.len() < CALLS_AT_ONCE && Instant::now() < ends_at;
            let batch = next_batch(&parcels, if may_call { &waiting } else { &[] }, &busy_groups);
            tokio::select! {
                biased;
                Some((batch, reply)) = calls.next() => {
                    let batch: Vec<usize> = batch;
                    for group in batch.iter().filter_map(|at| parcels[*at].ordered_group()) {
                        busy_groups.remove(group);
                    }
                    let noted = self.note_reply(reply, &batch, &parcels, answers);
                    failure = failure.or(noted.err());
                    // No later letter of a group may overtake one that is still to be sent.
                    if batch.iter().any(|at| answers[*at].is_none()) {
                        ends_at = Instant::now();
                    }
                }
                () = sleep_until(self.next_at), if !batch.is_empty() => {
                    self.take_turn(batch.len());
                    waiting.retain(|at| !batch.contains(at));
                    let chosen: Vec<_> = batch.iter().map(|at| &parcels[*at]).collect();
                    busy_groups.extend(chosen.iter().filter_map(|parcel| parcel.ordered_group()));
                    calls.push(async move { (batch, call(confirm_lease, &chosen, &run).await) });
                }
                else => return failure.map_or(Ok(()), Err),
            }
        }
    }

    #[expect(clippy::cast_precision_loss, reason = "a batch has ten letters at most")]
    fn take_turn(&mut self, letters: usize) {
        let earliest = Instant::now().checked_sub(CATCH_UP).unwrap_or(self.next_at);
        let share = Duration::from_secs_f64(letters as f64 / self.per_second);
        self.next_at = self.next_at.max(earliest) + share;
    }

    fn refuse_blocked(
        &self,
        parcels: &[Parcel<'_>],
        waiting: &mut Vec<usize>,
        answers: &mut [Answer],
    ) {
        let is_blocked = |at: &mut usize| {
            parcels[*at].ordered_group().is_some_and(|group| self.blocked.contains(group))
        };
        for at in waiting.extract_if(.., is_blocked) {
            answers[at] = Some(Err("an earlier letter of its group was not sent".to_owned()));
        }
    }

    fn note_reply(
        &mut self,
        reply: Result<EntryResults<String>, RedriveError>,
        batch: &[usize],
        parcels: &[Parcel<'_>],
        answers: &mut [Answer],
    ) -> Result<(), RedriveError> {
        let results = match reply {
            Ok(results) => results,
            Err(error) if is_throttled_send(&error) => return self.slow_down(),
            Err(error) => return Err(error),
        };
        for (at, result) in batch.iter().zip(results) {
            match &result {
                Ok(_) => self.throttled_since = None,
                Err(error) if is_throttle(&error.code) => continue,
                Err(_) => self.block_group_of(&parcels[*at].message),
            }
            answers[*at] = Some(result.map_err(|error| error.code));
        }
        if batch.iter().any(|at| answers[*at].is_none()) { self.slow_down() } else { Ok(()) }
    }

    fn slow_down(&mut self) -> Result<(), RedriveError> {
        let now = Instant::now();
        self.next_at = self.next_at.max(now + THROTTLE_PAUSE);
        if self.throttled_since.get_or_insert(now).elapsed() >= THROTTLE_PATIENCE {
            return Err(RedriveError::Throttled);
        }
        Ok(())
    }
}

fn parcel<'a>(&(letter, route): &Addressed<'a>) -> Parcel<'a> {
    Parcel { letter, message: route.message(letter), destination: &route.destination }
}

fn is_throttled_send(error: &RedriveError) -> bool {
    error.aws_error().is_some_and(|error| is_throttle(&error.code))
}
