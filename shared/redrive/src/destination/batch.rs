//! Choosing the letters for one call, and making it.

use std::{collections::HashSet, time::Duration};

use dlo_queue::{BATCH_MAX_BYTES, EntryError, EntryResults};
use dlo_runtime::Deadline;
use dlo_store::StoreError;
use tokio::time::sleep;

use super::delivery::{Parcel, deliver};
use crate::{RedriveError, check::size_bytes};

/// The SDK retries a failed call, but not the failed entries of a call that succeeded.
const ENTRY_ATTEMPTS: u32 = 3;
const ENTRY_PAUSE: Duration = Duration::from_millis(200);

/// The positions of the earliest letters that can go in one call. It has one letter of a group at
/// most, and none of a group that is in another call, because one can fail and the next succeed.
pub fn next_batch<'p>(
    parcels: &'p [Parcel<'_>],
    waiting: &[usize],
    busy_groups: &HashSet<&'p str>,
) -> Vec<usize> {
    let (mut batch, mut bytes, mut groups) = (Vec::<usize>::new(), 0, busy_groups.clone());
    for &at in waiting {
        let (parcel, size) = (&parcels[at], size_bytes(&parcels[at].message));
        let is_next_of_group = parcel.ordered_group().is_none_or(|group| groups.insert(group));
        let fits = batch.first().is_none_or(|first| {
            parcels[*first].destination.arn() == parcel.destination.arn()
                && bytes + size <= BATCH_MAX_BYTES
        });
        if is_next_of_group && fits {
            batch.push(at);
            bytes += size;
            if batch.len() == parcel.batch_max_entries() {
                break;
            }
        }
    }
    batch
}

/// S3 cannot fence a send, so the lease is confirmed just before each attempt.
pub async fn call(
    confirm_lease: &impl AsyncFn() -> Result<(), StoreError>,
    batch: &[&Parcel<'_>],
    run: &Deadline,
) -> Result<EntryResults<String>, RedriveError> {
    let attempt = async |parcels: &[&Parcel<'_>]| {
        confirm_lease().await?;
        Ok::<_, RedriveError>(deliver(parcels, run).await?)
    };
    let mut results = attempt(batch).await?;
    for number in 1..ENTRY_ATTEMPTS {
        let may_pass = |error: &EntryError| !error.is_permanent;
        let again: Vec<_> =
            (0..results.len()).filter(|at| results[*at].as_ref().is_err_and(may_pass)).collect();
        if again.is_empty() {
            break;
        }
        sleep(ENTRY_PAUSE * number).await;
        let retried: Vec<_> = again.iter().map(|at| batch[*at]).collect();
        // The entries that were sent must be recorded, whatever becomes of these.
        let Ok(later) = attempt(&retried).await else { break };
        for (at, result) in again.into_iter().zip(later) {
            results[at] = result;
        }
    }
    Ok(results)
}
