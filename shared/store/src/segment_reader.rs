//! The one reader of segments. It goes a line at a time, and on past any damage.

use std::{
    collections::VecDeque,
    fmt,
    io::{BufRead, BufReader, Cursor, Read},
};

use bytes::Bytes;
use dlo_model::{
    QueueName, Record,
    ledger::{SegmentName, keys},
};
use dlo_runtime::aws::AwsError;
use flate2::bufread::MultiGzDecoder;
use futures::future::join_all;
use jiff::Timestamp;

use crate::{Object, Store, StoreError, codec::decode_line};

/// A letter of 1 MiB, with every character escaped, is under 7 MiB.
const LINE_MAX_BYTES: u64 = 16 << 20;
const SEGMENTS_READ_AT_ONCE: usize = 4;

/// The UTC days, both included, on which letters were archived.
#[derive(Debug, Clone, Copy, Default)]
pub struct Days {
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
}

/// A segment that could not be read whole.
#[derive(Debug, Clone)]
pub struct Loss {
    pub segment: SegmentName,
    key: String,
    why: String,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}; S3 may have an earlier version to restore", self.key, self.why)
    }
}

type Download = (SegmentName, Result<Option<Object>, AwsError>);

/// The archive may hold a letter twice. [`crate::LetterReader`] gives each once.
pub struct SegmentReader {
    store: Store,
    queue: QueueName,
    waiting: VecDeque<SegmentName>,
    downloads: VecDeque<Download>,
    open: Option<OpenSegment>,
    line: Vec<u8>,
    pub losses: Vec<Loss>,
}

struct OpenSegment {
    name: SegmentName,
    key: String,
    lines: BufReader<MultiGzDecoder<Cursor<Bytes>>>,
}

impl Store {
    /// The names of a queue's segments, oldest first. Other days' folders are not even listed.
    pub async fn segments(
        &self,
        queue: &QueueName,
        days: Days,
    ) -> Result<Vec<SegmentName>, StoreError> {
        let (first, last) = (days.first.map(keys::day), days.last.map(keys::day));
        let mut names = Vec::new();
        for day in self.archived_days(queue).await? {
            if first.as_ref().is_none_or(|first| *first <= day)
                && last.as_ref().is_none_or(|last| day <= *last)
            {
                let listed = self.objects.list(&keys::segment(queue, &day)).await?;
                let in_day = listed.iter().filter_map(|key| keys::within_letters(queue, key));
                names.extend(in_day.filter(|name| *name != day));
            }
        }
        Ok(names)
    }

    /// The folder of each day that has segments, oldest first.
    pub async fn archived_days(&self, queue: &QueueName) -> Result<Vec<SegmentName>, StoreError> {
        let folders = self.objects.folders(&keys::letters(queue)).await?;
        Ok(folders.iter().filter_map(|folder| keys::within_letters(queue, folder)).collect())
    }

    pub fn read_segments(
        &self,
        queue: &QueueName,
        names: impl IntoIterator<Item = SegmentName>,
    ) -> SegmentReader {
        SegmentReader {
            store: self.clone(),
            queue: queue.clone(),
            waiting: names.into_iter().collect(),
            downloads: VecDeque::new(),
            open: None,
            line: Vec::new(),
            losses: Vec::new(),
        }
    }
}

impl SegmentReader {
    /// The next record, with the segment that it is in.
    pub async fn next(&mut self) -> Result<Option<(SegmentName, Record<'static>)>, StoreError> {
        loop {
            if let Some(found) = self.next_in_open_segment()? {
                return Ok(Some(found));
            }
            if self.downloads.is_empty() {
                self.download_more().await;
            }
            let Some((name, object)) = self.downloads.pop_front() else { return Ok(None) };
            let key = keys::segment(&self.queue, &name);
            match object? {
                Some(object) => {
                    let gzip = MultiGzDecoder::new(Cursor::new(object.bytes));
                    let lines = BufReader::with_capacity(64 << 10, gzip);
                    self.open = Some(OpenSegment { name, key, lines });
                }
                None => self.losses.push(Loss { segment: name, key, why: "is missing".to_owned() }),
            }
            // A download may have finished long ago, and a lease waits for its turn to be renewed.
            tokio::task::yield_now().await;
        }
    }

    /// Reads to the end, and returns the segments that are not whole.
    pub async fn check(mut self) -> Result<Vec<Loss>, StoreError> {
        while self.next().await?.is_some() {}
        Ok(self.losses)
    }

    /// It waits for all of them. A caller can take minutes over one segment, and a download that
    /// was left unfinished meanwhile would time out.
    async fn download_more(&mut self) {
        let next = self.waiting.iter().take(SEGMENTS_READ_AT_ONCE);
        let keys: Vec<_> = next.map(|name| keys::segment(&self.queue, name)).collect();
        let objects = join_all(keys.iter().map(|key| self.store.objects.get(key))).await;
        self.downloads.extend(self.waiting.drain(..keys.len()).zip(objects));
    }

    fn next_in_open_segment(
        &mut self,
    ) -> Result<Option<(SegmentName, Record<'static>)>, StoreError> {
        while let Some(open) = &mut self.open {
            self.line.clear();
            match (&mut open.lines).take(LINE_MAX_BYTES).read_until(b'\n', &mut self.line) {
                Ok(0) => self.open = None,
                Ok(_) => {
                    match decode_line(
                        &open.key,
                        &self.line,
                        Record::VERSION,
                        |record: &Record<'_>| record.v,
                    ) {
                        Ok(record) => return Ok(Some((open.name.clone(), record))),
                        Err(StoreError::Damaged { why, .. }) => open.note(&why, &mut self.losses),
                        Err(error) => return Err(error),
                    }
                }
                Err(error) => {
                    open.note(&error.to_string(), &mut self.losses);
                    self.open = None;
                }
            }
        }
        Ok(None)
    }
}

impl OpenSegment {
    /// Adds the segment to `losses`, once.
    fn note(&self, damage: &str, losses: &mut Vec<Loss>) {
        if losses.last().is_none_or(|loss| loss.segment != self.name) {
            let (segment, key) = (self.name.clone(), self.key.clone());
            losses.push(Loss { segment, key, why: format!("is damaged ({damage})") });
        }
    }
}
