//! Sending letters on: in batches, at a steady rate, and in order within each FIFO group.

use std::{collections::HashSet, time::Duration};

use dlo_model::{LetterKey, QueueArn, Record};
use dlo_queue::{BATCH_MAX_BYTES, BATCH_MAX_ENTRIES, EntryError, Outgoing};
use dlo_runtime::Deadline;
use dlo_store::StoreError;
use tokio::time::Instant;

use super::Destination;
use crate::{
    RedriveError,
    check::{group, size_bytes},
};

/// A step's letters are sent for this long at most, however slowly SQS answers. Until they are
/// recorded, a crash would send them again.
const STEP_MAX_TIME: Duration = Duration::from_millis(1_500);
/// The SDK retries a failed call, but not the failed entries of a call that succeeded.
const ENTRY_ATTEMPTS: u32 = 3;
const ENTRY_PAUSE: Duration = Duration::from_millis(200);

pub type Addressed<'a> = (&'a Record<'static>, &'a Destination);

pub struct Sender {
    per_second: f64,
    next_at: Instant,
    /// FIFO groups with a letter that was not sent. None of theirs may overtake it.
    blocked: HashSet<String>,
    deadline: Deadline,
}

impl Sender {
    pub fn new(per_second: f64, deadline: Deadline) -> Self {
        Self { per_second, next_at: Instant::now(), blocked: HashSet::new(), deadline }
    }

    pub fn block_group_of(&mut self, record: &Record<'_>) {
        self.blocked.extend(group(record).map(str::to_owned));
    }

    /// Puts into `results`, for each letter in turn, its new id or why it was not sent. They cover
    /// only the first letters if the step runs out of time, or fails.
    pub async fn send(
        &mut self,
        confirm_lease: &impl AsyncFn() -> Result<(), StoreError>,
        letters: &[Addressed<'_>],
        results: &mut Vec<Result<String, String>>,
    ) -> Result<(), RedriveError> {
        let ends_at = self.next_at.max(Instant::now()) + STEP_MAX_TIME;
        while let rest @ [(first, destination), ..] = &letters[results.len()..]
            && Instant::now() < ends_at
        {
            if self.is_blocked(first, destination) {
                results.push(Err("an earlier letter of its group was not sent".to_owned()));
                continue;
            }
            let batch = &rest[..self.batch_length(rest, &destination.facts.arn)];
            self.wait_for_turn(batch.len()).await;
            let answers = self.send_batch(confirm_lease, batch, destination).await?;
            for ((record, _), answer) in batch.iter().zip(answers) {
                if answer.is_err() {
                    self.block_group_of(record);
                }
                results.push(answer.map_err(|error| error.code));
            }
        }
        Ok(())
    }

    #[expect(clippy::cast_precision_loss, reason = "a batch has ten letters at most")]
    async fn wait_for_turn(&mut self, letters: usize) {
        tokio::time::sleep_until(self.next_at).await;
        // A little catching up is allowed, so that slow bookkeeping does not lower the rate.
        let earliest = Instant::now().checked_sub(ENTRY_PAUSE).unwrap_or(self.next_at);
        let share = Duration::from_secs_f64(letters as f64 / self.per_second);
        self.next_at = self.next_at.max(earliest) + share;
    }

    fn is_blocked(&self, record: &Record<'_>, destination: &Destination) -> bool {
        destination.facts.arn.name().is_fifo()
            && group(record).is_some_and(|it| self.blocked.contains(it))
    }

    /// A batch has one letter of a group at most, because one entry can fail and the next succeed.
    fn batch_length(&self, letters: &[Addressed<'_>], to: &QueueArn) -> usize {
        let (mut bytes, mut groups) = (0, HashSet::new());
        let fits = |(record, destination): &&Addressed<'_>| {
            bytes += size_bytes(record);
            destination.facts.arn == *to
                && bytes <= BATCH_MAX_BYTES
                && !self.is_blocked(record, destination)
                && (!to.name().is_fifo() || groups.insert(group(record).map(str::to_owned)))
        };
        letters.iter().take(BATCH_MAX_ENTRIES).take_while(fits).count().max(1)
    }

    /// S3 cannot fence a send, so the lease is confirmed just before each call.
    async fn send_batch(
        &self,
        confirm_lease: &impl AsyncFn() -> Result<(), StoreError>,
        batch: &[Addressed<'_>],
        destination: &Destination,
    ) -> Result<Vec<Result<String, EntryError>>, RedriveError> {
        let send = async |messages: &[Outgoing<'_>]| {
            confirm_lease().await?;
            Ok::<_, RedriveError>(destination.queue.send(messages).await?)
        };
        let messages: Vec<_> =
            batch.iter().map(|(record, _)| self.outgoing(record, destination)).collect();
        let mut results = send(&messages).await?;
        for attempt in 1..ENTRY_ATTEMPTS {
            let may_pass =
                |position: &usize| results[*position].as_ref().is_err_and(|it| !it.is_permanent);
            let again: Vec<_> = (0..results.len()).filter(may_pass).collect();
            if again.is_empty() {
                break;
            }
            tokio::time::sleep(ENTRY_PAUSE * attempt).await;
            let retried: Vec<_> =
                again.iter().map(|position| messages[*position].clone()).collect();
            // The entries that were sent must be recorded, whatever becomes of these.
            let Ok(answers) = send(&retried).await else { break };
            for (position, answer) in again.into_iter().zip(answers) {
                results[position] = answer;
            }
        }
        Ok(results)
    }

    fn outgoing<'r>(&self, record: &'r Record<'_>, destination: &Destination) -> Outgoing<'r> {
        // Lambda counts hops in `Lineage`, and stops a function at about 16.
        let without_hops = |header: &String| {
            header
                .split(';')
                .filter(|part| !part.starts_with("Lineage="))
                .collect::<Vec<_>>()
                .join(";")
        };
        Outgoing {
            body: &record.body,
            attributes: &record.message_attributes,
            group: group(record),
            // New for each run, or SQS would drop a letter that it saw in the last five minutes.
            deduplication_id: (destination.facts.arn.name().is_fifo()).then(|| {
                format!("dlo-{}-{}", self.deadline.run_id(), LetterKey::of(&record.message_id))
            }),
            trace_header: record.system_attributes.get("AWSTraceHeader").map(without_hops),
        }
    }
}
