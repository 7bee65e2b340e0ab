//! Looking through many objects of letters, on every core.

use bytes::Bytes;
use dlo_model::Record;
use dlo_runtime::aws::AwsError;
use futures::{Stream, StreamExt, stream};

use crate::{Damage, Store, StoreError, lines::Lines};

/// Each is held whole while it is read, at up to 8 MiB.
const OBJECTS_AT_ONCE: usize = 4;

/// Says what, if anything, is worth noting of a letter. Each object gets a clone of it.
pub trait Inspect<T>: Fn(&Record<'_>) -> Option<T> + Clone + Send + 'static {}

impl<T, F: Fn(&Record<'_>) -> Option<T> + Clone + Send + 'static> Inspect<T> for F {}

/// What one object had.
pub struct Scanned<T> {
    pub key: String,
    pub found: Vec<T>,
    pub letters: u64,
    pub damage: Option<Damage>,
}

impl Store {
    /// Scans segments or edits, and gives their results in the order of `keys`.
    pub fn scan<T: Send + 'static>(
        &self,
        keys: Vec<String>,
        inspect: impl Inspect<T>,
    ) -> impl Stream<Item = Result<Scanned<T>, StoreError>> {
        let download = move |key: String| async move {
            let object = self.objects.get(&key).await?;
            Ok((key, object.map(|object| object.bytes)))
        };
        scan_downloads(keys.into_iter().map(download), inspect)
    }
}

/// Each download gives its key, and its bytes unless the object is missing.
pub fn scan_downloads<
    T: Send + 'static,
    D: Future<Output = Result<(String, Option<Bytes>), AwsError>>,
>(
    downloads: impl Iterator<Item = D>,
    inspect: impl Inspect<T>,
) -> impl Stream<Item = Result<Scanned<T>, StoreError>> {
    let scan = move |download: D| {
        let inspect = inspect.clone();
        async move {
            let (key, bytes) = download.await?;
            let Some(bytes) = bytes else {
                let damage = Some(Damage::missing(key.clone()));
                return Ok(Scanned { key, found: Vec::new(), letters: 0, damage });
            };
            // An ordinary task and not a blocking one, so that a runtime with one thread replays.
            let task = tokio::spawn(async move { scan_lines(Lines::new(key, bytes), &inspect) });
            task.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
        }
    };
    stream::iter(downloads).map(scan).buffered(OBJECTS_AT_ONCE)
}

fn scan_lines<T>(mut lines: Lines, inspect: &impl Inspect<T>) -> Result<Scanned<T>, StoreError> {
    let (mut found, mut letters) = (Vec::new(), 0);
    while let Some(record) = lines.next_letter()? {
        letters += 1;
        found.extend(inspect(&record));
    }
    Ok(Scanned { key: lines.key, found, letters, damage: lines.damage })
}
