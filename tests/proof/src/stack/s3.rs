//! A process's calls to S3.

use async_trait::async_trait;
use bytes::Bytes;
use dlo_fake::{Condition, World};
use dlo_model::ledger::{Counts, JobRunner, LedgerDocument, keys};
use dlo_runtime::aws::AwsError;
use dlo_store::{ETag, Object, Objects, Undeleted, Version, Versions};
use serde_json::Value;

use super::{
    process::{BUCKET, NO_REPLY, Process, THROTTLED},
    sabotage::{self, Sabotage},
    trace::{JournalEntry, Role, SegmentPut},
};

impl Process {
    /// Whether its job's lease is still as this process wrote it.
    pub fn has_job_lease(&self) -> bool {
        self.job_leases.lock().unwrap().iter().any(|(key, own)| {
            let stored = self.cloud.world().get(BUCKET, key).unwrap();
            let envelope: Value = serde_json::from_slice(own).unwrap();
            stored.is_some_and(|it| it.bytes == own) && !envelope["leased_until"].is_null()
        })
    }

    /// Stores the segments that [`Sabotage::DeleteBeforePut`] held back.
    pub fn put_late(&self) {
        for (key, bytes) in std::mem::take(&mut *self.unput.lock().unwrap()) {
            self.store(&mut self.cloud.world(), &key, bytes, Condition::None).unwrap();
        }
    }

    fn counts_key(&self) -> String {
        keys::document((&self.dlq).into(), Counts::NAME)
    }

    fn is_of_journal(&self, key: &str) -> bool {
        let name = key.strip_prefix(&keys::journal(&self.dlq));
        name.is_some_and(|name| !name.contains('/'))
    }

    fn store(
        &self,
        world: &mut World,
        key: &str,
        bytes: Bytes,
        condition: Condition<'_>,
    ) -> Result<ETag, AwsError> {
        let is_rewrite = world.bucket(BUCKET)?.version(key, None).is_some();
        let etag = world.put(BUCKET, key, bytes.clone(), condition)?;
        self.note(format_args!("stores {key}"));
        let (mut trace, key, at) = (self.trace(), key.to_owned(), world.now());
        if key.starts_with(keys::LEDGERS) {
            trace.ledger_keys.insert(key.clone());
        }
        if key.starts_with(keys::LETTERS) {
            let puts = if is_rewrite { &mut trace.rewrites } else { &mut trace.segments };
            puts.push(SegmentPut { key, bytes, at });
        } else if self.is_of_journal(&key) {
            let action = serde_json::from_slice(&bytes).unwrap();
            trace.journal.push(JournalEntry { key, action, at });
        } else if key == self.counts_key() {
            trace.largest_counts_bytes = trace.largest_counts_bytes.max(bytes.len());
            *self.last_counts.lock().unwrap() = Some(bytes);
        } else if is_job_lease(&key) {
            self.job_leases.lock().unwrap().insert(key, bytes);
        }
        Ok(etag)
    }

    async fn call_on<T>(
        &self,
        key: &str,
        effect: impl FnOnce(&mut World) -> Result<T, AwsError>,
    ) -> Result<T, AwsError> {
        let result = self.call(effect).await;
        let is_fault = |error: &AwsError| [THROTTLED, NO_REPLY].contains(&error.code.as_str());
        if self.is_of_journal(key) && result.as_ref().is_err_and(is_fault) {
            self.trace().journal_failed_at = Some(self.cloud.now());
        }
        result
    }

    fn is_renewal_by_person(&self, key: &str, bytes: &[u8]) -> bool {
        let is_person = matches!(self.trace().role, Role::Person(_));
        let last = if is_job_lease(key) {
            self.job_leases.lock().unwrap().get(key).cloned()
        } else {
            self.last_counts.lock().unwrap().clone().filter(|_| key == self.counts_key())
        };
        is_person && last.is_some_and(|last| sabotage::is_renewal(&last, bytes))
    }
}

fn is_job_lease(key: &str) -> bool {
    key.ends_with(&format!("/{}.json", JobRunner::NAME))
}

#[async_trait]
impl Objects for Process {
    async fn get(&self, key: &str) -> Result<Option<Object>, AwsError> {
        self.call_on(key, |world| world.get(BUCKET, key)).await
    }

    async fn put(
        &self,
        key: &str,
        mut bytes: Bytes,
        expected: Option<&ETag>,
    ) -> Result<ETag, AwsError> {
        let mut condition =
            expected.map_or(Condition::Absent, |ETag(etag)| Condition::Matches(etag));
        let mut answer_to_failure = None;
        match self.sabotage {
            Some(Sabotage::DeleteBeforePut) if key.starts_with(keys::LETTERS) => {
                self.unput.lock().unwrap().push((key.to_owned(), bytes));
                return Ok(ETag(String::new()));
            }
            Some(Sabotage::DropIfMatch) if expected.is_some() => condition = Condition::None,
            Some(Sabotage::SkipTicketClaim) if key.contains("/tickets") => {
                bytes = sabotage::without_ticket_claims(&bytes);
            }
            Some(Sabotage::SkipLeaseCheck) if self.is_renewal_by_person(key, &bytes) => {
                answer_to_failure = expected.cloned();
            }
            _ => {}
        }
        let stored = self.call_on(key, |world| self.store(world, key, bytes, condition)).await;
        if let Err(error) = &stored {
            self.note(format_args!("gets {} for {key}", error.code));
            self.trace().has_had_write_fail = true;
        }
        stored.or_else(|error| answer_to_failure.ok_or(error))
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.call_on(prefix, |world| world.list(BUCKET, prefix, false)).await
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>, AwsError> {
        self.call(|world| world.list(BUCKET, prefix, true)).await
    }

    async fn delete(&self, keys: &[String]) -> Result<(), AwsError> {
        // The real client makes no request for nothing.
        if keys.is_empty() {
            return Ok(());
        }
        self.call(|world| {
            let bucket = world.bucket(BUCKET)?;
            for key in keys {
                bucket.delete(key);
            }
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl Versions for Process {
    async fn list_versions(&self, prefix: &str) -> Result<Vec<Version>, AwsError> {
        self.call(|world| {
            let listed = world.bucket(BUCKET)?.versions_under(prefix);
            let versions = listed.filter(|it| it.version.object.is_some()).map(|listed| Version {
                key: listed.key.to_owned(),
                id: listed.version.id.clone(),
                is_current: listed.is_latest,
            });
            Ok(versions.collect())
        })
        .await
    }

    async fn get_version(&self, version: &Version) -> Result<Option<Bytes>, AwsError> {
        self.call(|world| {
            let stored = world.bucket(BUCKET)?.version(&version.key, Some(&version.id));
            Ok(stored.and_then(|stored| Some(stored.object.as_ref()?.bytes.clone())))
        })
        .await
    }

    async fn delete_versions(&self, versions: &[Version]) -> Result<Vec<Undeleted>, AwsError> {
        if versions.is_empty() || self.sabotage == Some(Sabotage::KeepOldVersions) {
            return Ok(Vec::new());
        }
        self.call(|world| {
            for Version { key, id, .. } in versions {
                world.bucket(BUCKET)?.delete_version(key, id)?;
            }
            Ok(Vec::new())
        })
        .await
    }
}
