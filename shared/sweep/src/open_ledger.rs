//! A [`LedgerWriter`] with the store behind it, which hands it whatever it needs to read.

use std::collections::BTreeSet;

use dlo_model::{
    LetterKey, Mode, QueueName,
    ledger::{
        Action, Counts, Details, EarlierState, LedgerWriter, PageNumber, SegmentName,
        keys::{Folder, LedgerObject},
    },
};
use dlo_store::{Days, Store, StoreError};
use futures::{StreamExt, TryStreamExt, stream};
use tracing::warn;

use crate::page_keys::PageKeys;

const PAGES_READ_AT_ONCE: usize = 4;

pub struct OpenLedger {
    pub store: Store,
    pub writer: LedgerWriter,
    /// What the ledger knew before a migration or a rebuild that has not finished.
    pub(crate) earlier: EarlierState,
    page_keys: PageKeys,
}

impl OpenLedger {
    pub(crate) fn new(store: Store, writer: LedgerWriter) -> Self {
        Self { store, writer, earlier: EarlierState::default(), page_keys: PageKeys::default() }
    }

    /// Fails as damage if the counts name an object that is not among those `listed`.
    pub(crate) async fn read(
        store: &Store,
        counts: Counts,
        listed: &BTreeSet<LedgerObject>,
    ) -> Result<Self, StoreError> {
        let (titles, catalog) = tokio::try_join!(store.titles(&counts), store.catalog(&counts))?;
        let mut ledger = Self::new(store.clone(), LedgerWriter::open(counts, titles, catalog));
        let needed = ledger.writer.counts.objects(ledger.writer.pages());
        if let Some(missing) = needed.difference(listed).next() {
            return Err(StoreError::missing(&missing.key(ledger.queue())));
        }
        ledger.load_earlier_state().await?;
        Ok(ledger)
    }

    /// Begins the migration of counts that were read from version 1.
    pub(crate) async fn for_migration(
        store: &Store,
        counts: Counts,
        details: Details,
    ) -> Result<Self, StoreError> {
        Self::for_reindex(store, LedgerWriter::new(counts, details)).await
    }

    /// Begins to count `old` again, from the segments and whichever pages are among `objects`.
    pub(crate) async fn for_rebuild(
        store: &Store,
        old: &Counts,
        mode: Option<Mode>,
        objects: &BTreeSet<LedgerObject>,
    ) -> Result<Self, StoreError> {
        let names_in = |folder| {
            let in_folder = objects.iter().filter(|object| object.folder == folder);
            in_folder.map(|object| object.name.clone()).collect::<Vec<_>>()
        };
        let (seen_pages, index_pages) = (names_in(Folder::Seen), names_in(Folder::Index));
        let titles = names_in(Folder::Titles).pop();
        let writer = LedgerWriter::for_rebuild(old, mode, seen_pages, index_pages, titles);
        Self::for_reindex(store, writer).await
    }

    async fn for_reindex(store: &Store, writer: LedgerWriter) -> Result<Self, StoreError> {
        let mut ledger = Self::new(store.clone(), writer);
        let last_segment = store.segments(ledger.queue(), Days::default()).await?.pop();
        if let Some(reindex) = &mut ledger.writer.counts.reindex {
            reindex.last_segment = last_segment;
        }
        ledger.load_earlier_state().await?;
        Ok(ledger)
    }

    /// The letters of a page that is lost are read as if they had been forgotten.
    async fn load_earlier_state(&mut self) -> Result<(), StoreError> {
        let queue = self.queue().clone();
        for LedgerObject { folder, name } in self.writer.counts.reindex_sources() {
            let (store, earlier) = (&self.store, &mut self.earlier);
            let loaded = match folder {
                Folder::Seen => {
                    store.seen_page(&queue, &name).await.map(|it| earlier.add_seen_page(it))
                }
                Folder::Titles => {
                    store.titles_named(&queue, &name).await.map(|it| earlier.add_titles(it))
                }
                _ => store.index_page(&queue, &name).await.map(|it| earlier.add_index_page(it)),
            };
            match loaded {
                Err(error) if error.is_damage() => warn!(%queue, %error, "went on without a page"),
                loaded => loaded?,
            }
        }
        Ok(())
    }

    pub fn queue(&self) -> &QueueName {
        self.writer.counts.queue_arn.name()
    }

    pub(crate) async fn load_pages(
        &mut self,
        pages: Vec<(PageNumber, String)>,
    ) -> Result<(), StoreError> {
        let (store, queue) = (&self.store, &self.queue().clone());
        let read = |(number, name): (PageNumber, String)| async move {
            store.index_page(queue, &name).await.map(|entries| (number, entries))
        };
        let mut reads = stream::iter(pages).map(read).buffered(PAGES_READ_AT_ONCE);
        while let Some((number, entries)) = reads.try_next().await? {
            self.writer.load_page(number, entries);
        }
        Ok(())
    }

    pub(crate) async fn load_page(&mut self, number: PageNumber) -> Result<(), StoreError> {
        self.load_pages(self.writer.pages_to_load(|candidate, _| candidate == number)).await
    }

    /// Loads the entries of the letters that are in these segments.
    pub async fn load_entries_in(
        &mut self,
        segments: &BTreeSet<SegmentName>,
    ) -> Result<(), StoreError> {
        let pages = self.writer.pages_to_load(|_, page| segments.iter().any(|it| page.covers(it)));
        self.load_pages(pages).await
    }

    /// Evidence that is damaged is begun again, because no letter should wait for it.
    pub(crate) async fn load_evidence(
        &mut self,
        bundles: BTreeSet<String>,
    ) -> Result<(), StoreError> {
        let LedgerWriter { counts, details, .. } = &mut self.writer;
        for bundle in bundles {
            match self.store.load_evidence(counts, details, [bundle.clone()].into()).await {
                Err(error) if error.is_damage() => {
                    warn!(queue = %counts.queue_arn.name(), %error, "began its evidence again");
                    for incident in counts.incidents.values_mut() {
                        incident.evidence.take_if(|name| *name == bundle);
                    }
                }
                loaded => loaded?,
            }
        }
        Ok(())
    }

    /// Applies what a run wrote into the journal and did not live to commit.
    pub async fn catch_up_with_journal(&mut self) -> Result<(), StoreError> {
        // A migration or a rebuild reads the whole journal as its last step.
        while self.writer.counts.reindex.is_none()
            && let Some(action) =
                self.store.action(self.queue(), self.writer.counts.actions + 1).await?
        {
            self.apply_next(&action).await?;
        }
        Ok(())
    }

    /// Writes `action` into the journal, and applies it.
    pub(crate) async fn record(&mut self, action: &Action) -> Result<(), StoreError> {
        let last = self.writer.counts.actions;
        if self.store.append_action(self.queue(), last, action).await? == last + 1 {
            self.apply_next(action).await
        } else {
            self.catch_up_with_journal().await
        }
    }

    async fn apply_next(&mut self, action: &Action) -> Result<(), StoreError> {
        self.load_pages(self.writer.pages_for_action(action)).await?;
        let sent_as = action.letters().iter().filter_map(|letter| letter.sent_as.as_deref());
        let copies: Vec<_> = sent_as.map(LetterKey::of).collect();
        let (recent, queue) =
            (self.writer.pages_with_possible_returns(action), self.queue().clone());
        let with_returns = self.page_keys.having_any(&copies, recent, &self.store, &queue).await?;
        self.load_pages(with_returns).await?;
        self.writer.apply(self.writer.counts.actions + 1, action);
        Ok(())
    }
}
