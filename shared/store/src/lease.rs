//! The right to write one document of a ledger.
//!
//! The lease is written in the document it guards. Taking it changes the document's ETag, so an
//! earlier holder that wakes up fails its next write, whatever its clock says. Its end is judged
//! by S3's clock and by the holder's stopwatch, so no two clocks have to agree.

use std::{
    convert::Infallible,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

use dlo_model::ledger::{Envelope, Holder, LeaseTerms, LedgerDocument, keys::Scope};
use dlo_runtime::Deadline;
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};
use tokio::{sync::Mutex, time::Instant};

use crate::{ETag, Object, Store, StoreError, Stored, codec::encode, store::Swap};

/// As long as `open-ticket` may run, since it renews only when it has something to save.
const FUNCTION_LEASE: Duration = Duration::from_mins(1);
/// A holder renews three times in the length of its lease, so that one failure costs nothing.
const RENEWALS_PER_LEASE: u32 = 3;
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const WAIT_STEP: Duration = Duration::from_millis(250);
const WAIT_STEPS: u32 = 6;
const AMEND_ATTEMPTS: u32 = 12;

/// Clones share one lease, so that it can be renewed while its holder works.
pub struct Lease<D> {
    shared: Arc<Shared>,
    document: PhantomData<D>,
}

struct Shared {
    store: Store,
    key: String,
    deadline: Deadline,
    holder: Holder,
    length: Duration,
    taken_at: Instant,
    abandoned: u32,
    revision: AtomicU64,
    written: Mutex<Written>,
}

/// What S3 has confirmed.
struct Written {
    etag: Option<ETag>,
    /// The document, and when its write began. Nothing, before the first write and after the last.
    held: Option<(Box<RawValue>, Stopwatch)>,
}

/// The monotonic clock stands still while a laptop sleeps, so the wall clock is asked too.
struct Stopwatch {
    monotonic: Instant,
    wall: SystemTime,
}

impl Stopwatch {
    fn start() -> Self {
        Self { monotonic: Instant::now(), wall: SystemTime::now() }
    }

    fn elapsed(&self) -> Duration {
        self.monotonic.elapsed().max(self.wall.elapsed().unwrap_or_default())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Afterwards {
    Keep,
    Release,
}

impl<D> Clone for Lease<D> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), document: PhantomData }
    }
}

impl Store {
    /// A lease that nobody else knows of yet: its first write takes it, and fails if another run
    /// has written since `stored` was read.
    pub fn offer_lease<D>(
        &self,
        stored: &Stored<D>,
        holder: Holder,
        length: Duration,
        deadline: &Deadline,
    ) -> Result<Lease<D>, StoreError> {
        stored.check_free(deadline.now())?;
        let abandoned = stored.found.as_ref().map_or(0, |envelope| {
            let was_sweep = envelope.lease.as_ref().is_some_and(|it| it.holder == Holder::Sweep);
            envelope.abandoned.saturating_add(was_sweep.into())
        });
        let shared = Shared {
            store: self.clone(),
            key: stored.key.clone(),
            deadline: *deadline,
            holder,
            length,
            taken_at: Instant::now(),
            abandoned,
            revision: stored.revision().into(),
            written: Mutex::new(Written { etag: stored.etag.clone(), held: None }),
        };
        Ok(Lease { shared: Arc::new(shared), document: PhantomData })
    }

    /// Takes a document's lease for a function, giving a holder a few seconds to finish.
    pub async fn wait_for_lease<'s, D: LedgerDocument + Default>(
        &self,
        scope: impl Into<Scope<'s>>,
        deadline: &Deadline,
    ) -> Result<(Lease<D>, D), StoreError> {
        let scope = scope.into();
        let take = async || {
            let (lease, document) = self.read_to_change::<D>(scope, deadline).await?;
            lease.save(&document).await?;
            Ok::<_, StoreError>((lease, document))
        };
        for pause in (1..=WAIT_STEPS).map(|step| WAIT_STEP * step) {
            match take().await {
                Err(error) if error.is_another_run() && pause < deadline.remaining() / 4 => {
                    tokio::time::sleep(pause).await;
                }
                taken => return taken,
            }
        }
        take().await
    }

    /// Changes a document in one conditional write, deciding again if another run got there first.
    /// Nothing is written when `change` returns false.
    pub async fn amend<D: LedgerDocument + Default>(
        &self,
        scope: Scope<'_>,
        deadline: &Deadline,
        mut change: impl FnMut(&mut D) -> bool,
    ) -> Result<bool, StoreError> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let (lease, mut document) = self.read_to_change(scope, deadline).await?;
            if !change(&mut document) {
                return Ok(false);
            }
            match lease.release(&document).await {
                Err(error) if error.is_another_run() && attempt < AMEND_ATTEMPTS => {}
                written => return written.map(|()| true),
            }
        }
    }

    async fn read_to_change<D: LedgerDocument + Default>(
        &self,
        scope: Scope<'_>,
        deadline: &Deadline,
    ) -> Result<(Lease<D>, D), StoreError> {
        let stored = self.read(scope).await?;
        let lease = self.offer_lease(&stored, Holder::Function, FUNCTION_LEASE, deadline)?;
        Ok((lease, stored.into_body().unwrap_or_default()))
    }
}

impl<D: LedgerDocument> Lease<D> {
    /// How many sweeps in a row died before this holder.
    pub fn abandoned(&self) -> u32 {
        self.shared.abandoned
    }

    /// The next write has this revision or a later one.
    pub fn next_revision(&self) -> u64 {
        self.shared.revision.load(Relaxed).saturating_add(1)
    }

    /// For a document that has been rolled back, so that its revisions go on rising.
    pub fn skip_past(&self, revision: u64) {
        self.shared.revision.fetch_max(revision, Relaxed);
    }

    /// Saves `document`, and takes or renews the lease.
    pub async fn save(&self, document: &D) -> Result<(), StoreError> {
        let mut written = self.shared.written.lock().await;
        self.write(&mut written, raw(document), Afterwards::Keep).await
    }

    /// Saves `document` and gives the lease back.
    pub async fn release(&self, document: &D) -> Result<(), StoreError> {
        let mut written = self.shared.written.lock().await;
        self.write(&mut written, raw(document), Afterwards::Release).await
    }

    /// To be called before anything is done that S3 cannot fence, such as a send. It succeeds only
    /// while a third of the lease is left, and renews it if need be.
    pub async fn confirm(&self) -> Result<(), StoreError> {
        let length = self.shared.length;
        self.renew_if_older_than(length.saturating_sub(length / RENEWALS_PER_LEASE)).await
    }

    /// Renews the lease for as long as this is polled. A failure shows in the holder's next write
    /// or [confirmation](Self::confirm).
    pub async fn keep_renewed(&self) -> Infallible {
        loop {
            tokio::time::sleep(RETRY_PAUSE).await;
            let renewed = self.renew_if_older_than(self.shared.length / RENEWALS_PER_LEASE).await;
            if renewed.is_err_and(|error| error.is_another_run()) {
                return std::future::pending().await;
            }
        }
    }

    async fn renew_if_older_than(&self, age: Duration) -> Result<(), StoreError> {
        let mut written = self.shared.written.lock().await;
        let Some((document, began_at)) = &written.held else { return Err(self.overtaken()) };
        if began_at.elapsed() < age {
            return Ok(());
        }
        let document = document.clone();
        self.write(&mut written, document, Afterwards::Keep).await?;
        // The write itself can take longer than the lease that it renews.
        match &written.held {
            Some((_, began_at)) if began_at.elapsed() < age => Ok(()),
            _ => Err(dlo_runtime::OutOfTime.into()),
        }
    }

    async fn write(
        &self,
        written: &mut Written,
        document: Box<RawValue>,
        afterwards: Afterwards,
    ) -> Result<(), StoreError> {
        let Shared { store, key, revision, .. } = self.shared.as_ref();
        loop {
            let began_at = Stopwatch::start();
            let envelope = self.envelope(&document, afterwards);
            match store.swap(key, encode(&envelope), written.etag.as_ref()).await? {
                Swap::Done(etag) => {
                    revision.store(envelope.revision, Relaxed);
                    written.etag = Some(etag);
                    written.held = (afterwards == Afterwards::Keep).then_some((document, began_at));
                    return Ok(());
                }
                Swap::Lost(current) => {
                    let own = current.and_then(|current| self.own_later_write(current));
                    let Some((own_revision, etag)) = own else {
                        written.held = None;
                        return Err(self.overtaken());
                    };
                    revision.store(own_revision, Relaxed);
                    written.etag = Some(etag);
                }
            }
        }
    }

    /// The revision and ETag of a write of ours that took effect with no answer. Nothing was done
    /// on the strength of it, so it may be written over.
    fn own_later_write(&self, current: Object) -> Option<(u64, ETag)> {
        let envelope: Envelope<IgnoredAny> = serde_json::from_slice(&current.bytes).ok()?;
        let is_ours = envelope.writer == self.shared.deadline.run_id()
            && envelope.revision >= self.next_revision();
        is_ours.then_some((envelope.revision, current.etag))
    }

    fn envelope<'d>(&self, body: &'d RawValue, afterwards: Afterwards) -> Envelope<&'d RawValue> {
        let Shared { deadline, holder, length, taken_at, abandoned, .. } = self.shared.as_ref();
        // A run that is killed at its deadline needs no lease after it.
        let leased = deadline.at_most(*length);
        let terms = LeaseTerms {
            holder: holder.clone(),
            seconds: leased.remaining().as_millis().div_ceil(1_000).try_into().unwrap_or(u64::MAX),
            held_for_seconds: taken_at.elapsed().as_secs(),
        };
        let is_kept = afterwards == Afterwards::Keep;
        Envelope {
            v: D::VERSION,
            revision: self.next_revision(),
            writer: deadline.run_id(),
            leased_until: is_kept.then(|| leased.at()),
            lease: is_kept.then_some(terms),
            abandoned: if is_kept { *abandoned } else { 0 },
            body,
        }
    }

    fn overtaken(&self) -> StoreError {
        StoreError::Overtaken { key: self.shared.key.clone() }
    }
}

fn raw(document: &impl LedgerDocument) -> Box<RawValue> {
    to_raw_value(document).expect("our documents have string keys")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_asleep_counts_against_a_lease() {
        let slept = Duration::from_mins(10);
        let woken = Stopwatch { wall: SystemTime::now() - slept, ..Stopwatch::start() };
        assert!(woken.elapsed() >= slept);
    }
}
