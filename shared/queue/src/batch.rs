//! Deleting or releasing many letters, with every entry's result checked.

use std::time::Duration;

use dlo_runtime::aws::AwsError;
use futures::{StreamExt, stream};

use crate::{BATCH_MAX_ENTRIES, EntryError, EntryResults, Queue, Receipt};

const CALLS_AT_ONCE: usize = 64;
/// The SDK retries a failed call, but not the failed entries of a call that succeeded.
const ENTRY_ATTEMPTS: u32 = 3;
const ENTRY_PAUSE: Duration = Duration::from_millis(100);

/// The entries that SQS did not confirm.
#[derive(Debug, Default)]
pub struct Unsettled {
    /// Positions in the list that was given, in ascending order.
    pub positions: Vec<usize>,
    /// Why one of them failed.
    pub error: Option<AwsError>,
}

#[derive(Clone, Copy)]
enum Action {
    Delete,
    Hide(Duration),
}

impl Queue {
    pub async fn delete(&self, receipts: &[&Receipt]) -> Unsettled {
        self.settle(Action::Delete, receipts).await
    }

    /// Makes letters visible again.
    pub async fn release(&self, receipts: &[&Receipt]) -> Unsettled {
        self.hide(receipts, Duration::ZERO).await
    }

    pub async fn hide(&self, receipts: &[&Receipt], time: Duration) -> Unsettled {
        self.settle(Action::Hide(time), receipts).await
    }

    async fn settle(&self, action: Action, receipts: &[&Receipt]) -> Unsettled {
        let mut unsettled = Unsettled::default();
        let mut pending: Vec<usize> = (0..receipts.len()).collect();
        for attempt in 1..=ENTRY_ATTEMPTS {
            let batches: Vec<_> =
                pending.chunks(BATCH_MAX_ENTRIES).map(<[usize]>::to_vec).collect();
            pending.clear();
            let mut calls = stream::iter(batches)
                .map(|batch| async move { (self.call(action, receipts, &batch).await, batch) })
                .buffer_unordered(CALLS_AT_ONCE);
            while let Some((reply, batch)) = calls.next().await {
                let results = match reply {
                    Ok(results) => results,
                    Err(error) => {
                        unsettled.positions.extend(batch);
                        unsettled.error = Some(error);
                        continue;
                    }
                };
                for (position, result) in batch.into_iter().zip(results) {
                    match result {
                        Ok(()) => {}
                        Err(error) if !error.is_permanent && attempt < ENTRY_ATTEMPTS => {
                            pending.push(position);
                        }
                        Err(error) => {
                            unsettled.positions.push(position);
                            unsettled.error = Some(action.refusal(&error));
                        }
                    }
                }
            }
            if pending.is_empty() {
                break;
            }
            tokio::time::sleep(ENTRY_PAUSE * attempt).await;
        }
        unsettled.positions.sort_unstable();
        unsettled
    }

    async fn call(
        &self,
        action: Action,
        all: &[&Receipt],
        batch: &[usize],
    ) -> Result<EntryResults, AwsError> {
        let receipts: Vec<_> = batch.iter().map(|&position| all[position]).collect();
        let call = || match action {
            Action::Delete => self.sqs.delete(&self.url, &receipts),
            Action::Hide(time) => self.sqs.hide(&self.url, &receipts, time),
        };
        match (&self.pacers, action) {
            (Some(pacers), Action::Delete) => pacers.delete.patiently(call).await,
            (Some(pacers), Action::Hide(_)) => pacers.hide.patiently(call).await,
            (None, _) => call().await,
        }
    }
}

impl Action {
    fn refusal(self, error: &EntryError) -> AwsError {
        let action = match self {
            Self::Delete => "sqs:DeleteMessage",
            Self::Hide(_) => "sqs:ChangeMessageVisibility",
        };
        AwsError::new(action, &error.code, "SQS refused an entry of the batch")
    }
}
