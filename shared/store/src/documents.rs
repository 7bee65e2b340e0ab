//! Reading the documents that are replaced in place.

use std::time::Duration;

use dlo_model::{
    QueueName,
    ledger::{
        Counts, Details, Envelope, Holder, LedgerDocument,
        keys::{self, Scope},
        v1::{self, CountsV1},
    },
};
use dlo_runtime::Deadline;
use jiff::Timestamp;

use crate::{
    ETag, Object, Store, StoreError,
    codec::{decode, version_of},
};

/// A document as it was read, ready to be leased.
pub struct Stored<D> {
    pub(crate) key: String,
    pub(crate) found: Option<Envelope<D>>,
    pub(crate) etag: Option<ETag>,
    age: Option<Duration>,
}

pub struct StoredCounts {
    pub stored: Stored<Counts>,
    /// Set when the document is of version 1, which holds its incidents' text itself.
    pub v1_details: Option<Details>,
}

impl<D> Stored<D> {
    fn new(key: String, object: Option<Object>, found: Option<Envelope<D>>) -> Self {
        let age = object.as_ref().and_then(|object| object.age);
        Self { key, found, etag: object.map(|object| object.etag), age }
    }

    pub fn body(&self) -> Option<&D> {
        self.found.as_ref().map(|envelope| &envelope.body)
    }

    pub fn into_body(self) -> Option<D> {
        self.found.map(|envelope| envelope.body)
    }

    pub fn revision(&self) -> u64 {
        self.found.as_ref().map_or(0, |envelope| envelope.revision)
    }

    /// Whether a run is at work on it, or died at work.
    pub fn is_unfinished(&self) -> bool {
        self.found.as_ref().is_some_and(|envelope| envelope.leased_until.is_some())
    }

    /// For a [scratch copy](Store::scratch_copy), whose writes get in nobody's way.
    pub fn ignore_lease(&mut self) {
        if let Some(envelope) = &mut self.found {
            envelope.leased_until = None;
        }
    }

    /// Who has the lease, if it has not ended.
    pub fn holder(&self, now: Timestamp) -> Option<Holder> {
        match self.check_free(now) {
            Err(StoreError::Busy { holder, .. }) => Some(holder),
            _ => None,
        }
    }

    /// Fails while another run holds the lease.
    pub(crate) fn check_free(&self, now: Timestamp) -> Result<(), StoreError> {
        let Some(envelope) = &self.found else { return Ok(()) };
        let Some(leased_until) = envelope.leased_until else { return Ok(()) };
        let is_held = match (&envelope.lease, self.age) {
            // S3 rounds both of its times down to the second.
            (Some(terms), Some(age)) => age.as_secs() <= terms.seconds,
            _ => now < leased_until,
        };
        if !is_held {
            return Ok(());
        }
        let terms = envelope.lease.as_ref();
        let held_until_write = Duration::from_secs(terms.map_or(0, |it| it.held_for_seconds));
        Err(StoreError::Busy {
            key: self.key.clone(),
            holder: terms.map_or(Holder::Function, |terms| terms.holder.clone()),
            held_for: held_until_write.saturating_add(self.age.unwrap_or_default()),
        })
    }
}

impl Store {
    /// For any document but the [counts](Self::counts).
    pub async fn read<'s, D: LedgerDocument + Default>(
        &self,
        scope: impl Into<Scope<'s>>,
    ) -> Result<Stored<D>, StoreError> {
        let key = keys::document(scope.into(), D::NAME);
        let object = self.objects.get(&key).await?;
        let found = object.as_ref().map(|it| decode(&key, &it.bytes, D::VERSION)).transpose()?;
        Ok(Stored::new(key, object, found))
    }

    /// A queue's counts in today's form, whichever version is stored.
    pub async fn counts(&self, queue: &QueueName) -> Result<StoredCounts, StoreError> {
        let key = keys::document(queue.into(), Counts::NAME);
        let object = self.objects.get(&key).await?;
        let mut v1_details = None;
        let found = match &object {
            None => None,
            Some(Object { bytes, .. }) if version_of(&key, bytes)? == v1::VERSION => {
                let envelope: Envelope<CountsV1> = decode(&key, bytes, v1::VERSION)?;
                Some(envelope.map(|old| {
                    let (counts, details) = old.upgrade();
                    v1_details = Some(details);
                    counts
                }))
            }
            Some(Object { bytes, .. }) => Some(decode(&key, bytes, Counts::VERSION)?),
        };
        Ok(StoredCounts { stored: Stored::new(key, object, found), v1_details })
    }

    /// Like [`Self::counts`], but damaged ones are copied aside and may then be replaced.
    pub async fn salvage_counts(
        &self,
        queue: &QueueName,
        deadline: &Deadline,
    ) -> Result<StoredCounts, StoreError> {
        let key = match self.counts(queue).await {
            Err(StoreError::Damaged { key, .. }) => key,
            read => return read,
        };
        let Some(object) = self.objects.get(&key).await? else { return self.counts(queue).await };
        self.create(&keys::damaged_copy(&key, &deadline.run_id()), object.bytes.clone()).await?;
        Ok(StoredCounts { stored: Stored::new(key, Some(object), None), v1_details: None })
    }
}
