//! Writing segments: immutable gzip JSON Lines, many letters each.

use dlo_model::{
    QueueName, Record,
    ledger::{SegmentName, keys},
};

use crate::{Store, StoreError, codec::GzipLines};

/// One put costs as much as receiving and deleting 60 letters, so segments are large.
const SEGMENT_FULL_BYTES: usize = 8 << 20;

/// Compresses letters as they arrive, so that their bodies need not be held.
pub struct SegmentWriter {
    name: SegmentName,
    lines: GzipLines,
    plain_bytes: usize,
}

impl SegmentWriter {
    pub fn new(name: SegmentName) -> Self {
        Self { name, lines: GzipLines::new(), plain_bytes: 0 }
    }

    pub fn name(&self) -> &SegmentName {
        &self.name
    }

    pub fn push(&mut self, record: &Record<'_>) {
        self.plain_bytes += self.lines.push(record);
    }

    pub fn is_full(&self) -> bool {
        self.plain_bytes >= SEGMENT_FULL_BYTES
    }
}

impl Store {
    pub async fn put_segment(
        &self,
        queue: &QueueName,
        segment: SegmentWriter,
    ) -> Result<(), StoreError> {
        self.create(&keys::segment(queue, &segment.name), segment.lines.finish()).await
    }
}
