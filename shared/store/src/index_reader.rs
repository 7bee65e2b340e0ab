//! Reading the index with no lease, and with only a few of its pages in memory.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    ops::ControlFlow,
    sync::Arc,
};

use dlo_model::ledger::{IndexEntry, PageSummary, SegmentName, Snapshot};

use crate::{Store, StoreError, ledger::READ_ATTEMPTS};

const PAGES_CACHED: usize = 3;

type Page = Vec<IndexEntry>;

#[derive(Clone, Copy)]
enum Order {
    OldestFirst,
    NewestFirst,
}

pub struct IndexReader {
    pub(crate) store: Store,
    pub snapshot: Snapshot,
    /// The pages that were read last, by name.
    cache: VecDeque<(String, Arc<Page>)>,
}

impl IndexReader {
    pub fn new(store: Store, snapshot: Snapshot) -> Self {
        Self { store, snapshot, cache: VecDeque::new() }
    }

    /// Shows `visit` each entry of the `wanted` pages. If a sweep replaces a page meanwhile, the
    /// new pages are read too, so `visit` must not mind a repeat.
    pub async fn scan(
        &mut self,
        wanted: impl Fn(&PageSummary) -> bool,
        mut visit: impl FnMut(&IndexEntry),
    ) -> Result<(), StoreError> {
        let visit_page = |_: &str, page: &[IndexEntry]| {
            page.iter().for_each(&mut visit);
            ControlFlow::Continue(())
        };
        self.scan_pages(Order::OldestFirst, wanted, visit_page).await
    }

    /// Shows `visit` each of the `wanted` pages, until it has found what it looks for.
    pub async fn scan_newest_first(
        &mut self,
        wanted: impl Fn(&PageSummary) -> bool,
        mut visit: impl FnMut(&[IndexEntry]) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        self.scan_pages(Order::NewestFirst, wanted, |_, page| visit(page)).await
    }

    /// What `summarise` makes of each page. No letter is in two of them, so they can be added up.
    pub async fn summarise<T>(
        &mut self,
        summarise: impl Fn(&[IndexEntry]) -> T,
    ) -> Result<Vec<T>, StoreError> {
        let mut by_name = HashMap::new();
        let visit = |name: &str, page: &[IndexEntry]| {
            by_name.insert(name.to_owned(), summarise(page));
            ControlFlow::Continue(())
        };
        self.scan_pages(Order::OldestFirst, |_| true, visit).await?;
        let current = self.snapshot.pages.values();
        Ok(current.filter_map(|page| by_name.remove(&page.name)).collect())
    }

    async fn scan_pages(
        &mut self,
        order: Order,
        wanted: impl Fn(&PageSummary) -> bool,
        mut visit: impl FnMut(&str, &[IndexEntry]) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        let mut done = BTreeSet::new();
        let mut failures = 0;
        while let Some(name) =
            self.next_page(order, |page| wanted(page) && !done.contains(&page.name))
        {
            match self.page(&name).await {
                Ok(page) => {
                    if visit(&name, &page).is_break() {
                        break;
                    }
                    done.insert(name);
                    failures = 0;
                }
                Err(error) if error.is_damage() && failures < READ_ATTEMPTS => {
                    failures += 1;
                    let queue = self.snapshot.counts.queue_arn.name();
                    self.snapshot = self.store.snapshot(queue).await?.ok_or(error)?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The entries of the letters whose copy is in this segment, by message id.
    pub async fn entries_in(
        &mut self,
        segment: &SegmentName,
    ) -> Result<HashMap<String, IndexEntry>, StoreError> {
        let mut entries = HashMap::new();
        let collect = |entry: &IndexEntry| {
            if entry.segment == *segment {
                entries.insert(entry.message_id.clone(), entry.clone());
            }
        };
        self.scan(|page| page.covers(segment), collect).await?;
        Ok(entries)
    }

    fn next_page(&self, order: Order, is_due: impl Fn(&PageSummary) -> bool) -> Option<String> {
        let mut due = self.snapshot.pages.values().filter(|page| is_due(page));
        let page = match order {
            Order::OldestFirst => due.next(),
            Order::NewestFirst => due.next_back(),
        };
        page.map(|page| page.name.clone())
    }

    async fn page(&mut self, name: &str) -> Result<Arc<Page>, StoreError> {
        if let Some((_, page)) = self.cache.iter().find(|(cached, _)| cached == name) {
            return Ok(page.clone());
        }
        let entries = self.store.index_page(self.snapshot.counts.queue_arn.name(), name).await?;
        let page = Arc::new(entries);
        self.cache.truncate(PAGES_CACHED - 1);
        self.cache.push_front((name.to_owned(), page.clone()));
        Ok(page)
    }
}
