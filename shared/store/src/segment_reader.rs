//! Listing segments, and reading their letters in order.

use std::{collections::VecDeque, fmt};

use dlo_model::{
    QueueName, Record,
    ledger::{SegmentName, keys},
};
use dlo_runtime::aws::AwsError;
use futures::future::join_all;
use jiff::Timestamp;

use crate::{Damage, Object, Store, StoreError, lines::Lines};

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
    damage: Damage,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.damage.fmt(f)
    }
}

type Download = (SegmentName, Result<Option<Object>, AwsError>);

/// The archive may hold a letter twice. [`crate::LetterReader`] gives each once.
pub struct SegmentReader {
    store: Store,
    queue: QueueName,
    waiting: VecDeque<SegmentName>,
    downloads: VecDeque<Download>,
    open: Option<(SegmentName, Lines)>,
    pub losses: Vec<Loss>,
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
                Some(object) => self.open = Some((name, Lines::new(key, object.bytes))),
                None => self.losses.push(Loss { segment: name, damage: Damage::missing(key) }),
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
        let Some((name, lines)) = &mut self.open else { return Ok(None) };
        let record = lines.next_letter()?;
        if let Some(damage) = lines.damage.take()
            && self.losses.last().is_none_or(|loss| loss.segment != *name)
        {
            self.losses.push(Loss { segment: name.clone(), damage });
        }
        let found = record.map(|record| (name.clone(), record));
        if found.is_none() {
            self.open = None;
        }
        Ok(found)
    }
}
