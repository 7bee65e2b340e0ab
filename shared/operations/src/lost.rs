//! The segments that a search could not read because they are not there to be listed.

use std::collections::BTreeSet;

use dlo_model::{
    Moment,
    ledger::{DRAINED_OPEN_FOR, IndexEntry, SegmentName, Status, keys},
};
use dlo_store::{Damage, IndexReader, StoreError};
use jiff::Timestamp;

/// Those that the index names, that are not `listed`, and that cannot just have expired.
pub async fn missing_segments(
    index: &mut IndexReader,
    listed: &BTreeSet<SegmentName>,
    now: Timestamp,
) -> Result<Vec<Damage>, StoreError> {
    let recent = keys::day(now.plus(-DRAINED_OPEN_FOR));
    let mut missing = BTreeSet::new();
    let visit = |entry: &IndexEntry| {
        let should_exist = entry.status == Status::Open || entry.segment >= recent;
        if should_exist && !entry.is_erased() && !listed.contains(&entry.segment) {
            missing.insert(entry.segment.clone());
        }
    };
    index.scan(|_| true, visit).await?;
    let queue = index.snapshot.counts.queue_arn.name();
    Ok(missing.iter().map(|name| Damage::missing(keys::segment(queue, name))).collect())
}
