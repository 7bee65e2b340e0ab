//! The objects of a ledger that are written once: pages of the index, titles and evidence.

use std::collections::BTreeSet;

use bytes::Bytes;
use dlo_model::{
    QueueName,
    ledger::{
        Catalog, Commit, Counts, Details, EvidenceBundle, IndexEntry, Pages, Titles,
        keys::{self, Folder, LedgerObject},
        v1::{self, SeenPage},
    },
};
use futures::{StreamExt, TryStreamExt, stream};
use serde::de::DeserializeOwned;

use crate::{
    Store, StoreError,
    codec::{GzipLines, decode, decode_line, unzip},
};

const OBJECTS_AT_ONCE: usize = 8;

impl Store {
    /// All that there are, current or not.
    pub async fn ledger_objects(
        &self,
        queue: &QueueName,
    ) -> Result<BTreeSet<LedgerObject>, StoreError> {
        let keys = self.objects.list(&keys::ledger(queue.into())).await?;
        Ok(keys.iter().filter_map(|key| LedgerObject::of_key(queue, key)).collect())
    }

    pub async fn delete_ledger_objects(
        &self,
        queue: &QueueName,
        objects: impl IntoIterator<Item = &LedgerObject>,
    ) -> Result<(), StoreError> {
        let keys: Vec<_> = objects.into_iter().map(|object| object.key(queue)).collect();
        Ok(self.objects.delete(&keys).await?)
    }

    /// Stores everything of a commit but its counts. Returns what it stored.
    pub async fn put_ledger_objects(
        &self,
        commit: &Commit,
    ) -> Result<Vec<LedgerObject>, StoreError> {
        let object = |folder, name: &String, bytes: Bytes| (LedgerObject::new(folder, name), bytes);
        let Commit { pages, catalog, titles, evidence, counts } = commit;
        let pages =
            pages.iter().map(|(name, page)| object(Folder::Index, name, GzipLines::of(page)));
        let mut objects: Vec<_> = pages.collect();
        if let Some((name, catalog)) = catalog {
            objects.push(object(Folder::Catalog, name, GzipLines::of([catalog])));
        }
        if let Some((name, titles)) = titles {
            objects.push(object(Folder::Titles, name, GzipLines::of([titles])));
        }
        if let Some((name, bundle)) = evidence {
            objects.push(object(Folder::Evidence, name, GzipLines::of([bundle])));
        }
        let put = |(object, bytes): (LedgerObject, Bytes)| async move {
            self.create(&object.key(counts.queue_arn.name()), bytes).await.map(|()| object)
        };
        stream::iter(objects).map(put).buffered(OBJECTS_AT_ONCE).try_collect().await
    }

    pub async fn titles(&self, counts: &Counts) -> Result<Titles, StoreError> {
        let Some(name) = &counts.titles else { return Ok(Titles::default()) };
        self.titles_named(counts.queue_arn.name(), name).await
    }

    pub async fn titles_named(&self, queue: &QueueName, name: &str) -> Result<Titles, StoreError> {
        self.document(queue, Folder::Titles, name, Titles::VERSION).await
    }

    pub async fn catalog(&self, counts: &Counts) -> Result<Pages, StoreError> {
        let Some(name) = &counts.catalog else { return Ok(Pages::new()) };
        let queue = counts.queue_arn.name();
        let catalog: Catalog =
            self.document(queue, Folder::Catalog, name, Catalog::VERSION).await?;
        Ok(catalog.pages)
    }

    /// Adds to `details` the evidence in these bundles that the counts say is current.
    pub async fn load_evidence(
        &self,
        counts: &Counts,
        details: &mut Details,
        bundles: BTreeSet<String>,
    ) -> Result<(), StoreError> {
        let read = |name: String| async move {
            let bundle = self.evidence_bundle(counts.queue_arn.name(), &name).await?;
            Ok::<_, StoreError>((name, bundle))
        };
        let mut reads = stream::iter(bundles).map(read).buffered(OBJECTS_AT_ONCE);
        while let Some((name, bundle)) = reads.try_next().await? {
            for (id, evidence) in bundle.incidents {
                if counts.incidents.get(&id).is_some_and(|it| it.evidence.as_ref() == Some(&name)) {
                    details.evidence.entry(id).or_insert(evidence);
                }
            }
        }
        Ok(())
    }

    /// With the evidence in it that is out of date.
    pub async fn evidence_bundle(
        &self,
        queue: &QueueName,
        name: &str,
    ) -> Result<EvidenceBundle, StoreError> {
        self.document(queue, Folder::Evidence, name, EvidenceBundle::VERSION).await
    }

    pub async fn index_page(
        &self,
        queue: &QueueName,
        name: &str,
    ) -> Result<Vec<IndexEntry>, StoreError> {
        let key = LedgerObject::new(Folder::Index, name).key(queue);
        let plain = self.unzipped(&key).await?;
        let lines = plain.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        let mut entries: Vec<IndexEntry> = lines
            .map(|line| decode_line(&key, line, IndexEntry::VERSION, |entry: &IndexEntry| entry.v))
            .collect::<Result<_, _>>()?;
        // Thousands of entries name the same few segments, and can share each name.
        let mut segments = BTreeSet::new();
        for entry in &mut entries {
            if let Some(shared) = segments.get(&entry.segment) {
                entry.segment.clone_from(shared);
            } else {
                segments.insert(entry.segment.clone());
            }
        }
        Ok(entries)
    }

    pub async fn seen_page(&self, queue: &QueueName, name: &str) -> Result<SeenPage, StoreError> {
        self.document(queue, Folder::Seen, name, v1::VERSION).await
    }

    async fn document<T: DeserializeOwned>(
        &self,
        queue: &QueueName,
        folder: Folder,
        name: &str,
        version: u32,
    ) -> Result<T, StoreError> {
        let key = LedgerObject::new(folder, name).key(queue);
        decode(&key, &self.unzipped(&key).await?, version)
    }

    async fn unzipped(&self, key: &str) -> Result<Vec<u8>, StoreError> {
        let object = self.objects.get(key).await?.ok_or_else(|| StoreError::missing(key))?;
        unzip(key, &object.bytes)
    }
}
