//! Rewriting the segments and the edits that have erased letters, and deleting their older versions.

use std::{collections::BTreeSet, sync::Arc};

use dlo_model::{
    LetterKey, Record,
    ledger::{IndexEntry, keys},
};
use dlo_redrive::RedriveError;
use dlo_store::{Damage, IndexReader, Version};

use super::{Removed, journal::Journal, work::Work};
use crate::lost::missing_segments;

/// One version of a segment, or of a job's edits.
struct Checked {
    version: Version,
    has_erased: bool,
    is_damaged: bool,
}

impl Work<'_> {
    /// `entries` are those of the letters whose erasure is not finished.
    pub async fn purge(
        &self,
        journal: &Journal,
        entries: &[IndexEntry],
        index: &mut IndexReader,
        removed: &mut Removed,
    ) -> Result<(), RedriveError> {
        let all = self.check_versions(journal, entries).await?;
        let current = all.iter().filter(|checked| checked.version.is_current);
        let listed = current.filter_map(|it| keys::within_letters(self.name(), &it.version.key));
        let missing =
            missing_segments(index, &listed.collect(), self.locker.deadline.now()).await?;

        for versions in all.chunk_by(|one, other| one.version.key == other.version.key) {
            let [newest, ..] = versions else { continue };
            if !versions.iter().any(|checked| checked.has_erased) {
                continue;
            }
            self.check_not_stopped()?;
            let key = &newest.version.key;
            // An older version may be the only whole copy of the other letters, and is about to go.
            let whole = versions.iter().find(|checked| !checked.is_damaged);
            let (needs_rewrite, source) = match newest {
                Checked { version: Version { is_current: false, .. }, .. } => {
                    let is_needed = missing.contains(&Damage::missing(key.clone()));
                    (is_needed, whole.or(Some(newest)))
                }
                Checked { is_damaged: true, .. } => (true, whole),
                Checked { has_erased, .. } => (*has_erased, None),
            };
            if needs_rewrite {
                let source = source.map(|checked| &checked.version);
                self.history
                    .rewrite(key, source, |letter| journal.erased.contains(&letter))
                    .await?;
                removed.segments_rewritten += u64::from(keys::is_segment(key));
                removed.edits_rewritten += u64::from(keys::is_edits(key));
            }
            self.delete(&self.history.older_versions(key).await?, removed).await?;
        }
        Ok(())
    }

    pub async fn delete(
        &self,
        versions: &[Version],
        removed: &mut Removed,
    ) -> Result<(), RedriveError> {
        let undeleted = self.history.delete(versions).await?;
        removed.versions_deleted += versions.len().saturating_sub(undeleted.len()) as u64;
        removed.undeleted.extend(undeleted);
        Ok(())
    }

    async fn check_versions(
        &self,
        journal: &Journal,
        entries: &[IndexEntry],
    ) -> Result<Vec<Checked>, RedriveError> {
        let homes: BTreeSet<_> =
            entries.iter().map(|entry| keys::segment(self.name(), &entry.segment)).collect();
        let erased = Arc::new(journal.erased.clone());
        let inspect = move |record: &Record<'_>| {
            erased.contains(&LetterKey::of(&record.message_id)).then_some(())
        };
        let mut all = Vec::new();
        self.scan(inspect, |version, scanned| {
            let is_damaged = scanned.damage.is_some();
            // The letter may be in the part that cannot be read.
            let has_erased =
                !scanned.found.is_empty() || (is_damaged && homes.contains(&version.key));
            all.push(Checked { version: version.clone(), has_erased, is_damaged });
        })
        .await?;
        Ok(all)
    }
}
