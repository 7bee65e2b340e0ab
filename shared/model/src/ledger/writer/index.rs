//! The pages of the index that are in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;

use crate::{
    LetterKey,
    ledger::{IndexEntry, PageNumber, PageSummary, Pages},
};

/// About 2 MB of JSON, and 300 kB once compressed. Changing one letter writes its page again.
const PAGE_MAX_ENTRIES: usize = 10_000;
/// A page this small takes in whatever comes next.
const PAGE_MIN_ENTRIES: usize = 250;
/// A larger page waits for a neighbour an eighth of its size, so that a trickle of letters does
/// not write it again each time.
const MERGE_RATIO: usize = 8;

#[derive(Default)]
struct LoadedPage {
    entries: BTreeMap<LetterKey, IndexEntry>,
    is_changed: bool,
}

#[derive(Default)]
pub struct Index {
    /// Every page, loaded or not, as it was last written.
    pub pages: Pages,
    loaded: BTreeMap<PageNumber, LoadedPage>,
    page_of: HashMap<LetterKey, PageNumber>,
    /// The page that new entries go into until the next write.
    newest: Option<PageNumber>,
}

impl Index {
    pub fn new(pages: Pages) -> Self {
        Self { pages, ..Self::default() }
    }

    pub fn is_loaded(&self, number: PageNumber) -> bool {
        self.loaded.contains_key(&number)
    }

    pub fn load(&mut self, number: PageNumber, entries: Vec<IndexEntry>) {
        let entries: BTreeMap<_, _> = entries.into_iter().map(|it| (it.key(), it)).collect();
        for key in entries.keys() {
            // If SQS returned a letter long after its delete, its newer entry is the one in use.
            let page = self.page_of.entry(*key).or_insert(number);
            *page = number.max(*page);
        }
        self.loaded.insert(number, LoadedPage { entries, is_changed: false });
    }

    pub fn get(&self, key: LetterKey) -> Option<&IndexEntry> {
        self.loaded.get(self.page_of.get(&key)?)?.entries.get(&key)
    }

    /// Marks the entry's page as changed.
    pub fn get_mut(&mut self, key: LetterKey) -> Option<&mut IndexEntry> {
        let page = self.loaded.get_mut(self.page_of.get(&key)?)?;
        page.is_changed = true;
        page.entries.get_mut(&key)
    }

    pub fn entries(&self) -> impl Iterator<Item = (LetterKey, &IndexEntry)> {
        self.loaded.values().flat_map(|page| page.entries.iter().map(|(key, entry)| (*key, entry)))
    }

    pub fn entries_of(&self, number: PageNumber) -> impl Iterator<Item = &IndexEntry> {
        self.loaded.get(&number).into_iter().flat_map(|page| page.entries.values())
    }

    /// Changes the entries of one page. Returns each one that changed, as it was and as it is.
    pub fn edit_page(
        &mut self,
        number: PageNumber,
        mut edit: impl FnMut(&IndexEntry) -> Option<IndexEntry>,
    ) -> Vec<(IndexEntry, IndexEntry)> {
        let Some(page) = self.loaded.get_mut(&number) else { return Vec::new() };
        let mut changes = Vec::new();
        for entry in page.entries.values_mut() {
            if let Some(edited) = edit(entry).filter(|edited| edited != entry) {
                changes.push((std::mem::replace(entry, edited.clone()), edited));
                page.is_changed = true;
            }
        }
        changes
    }

    /// Puts the entry into the newest page. Returns the loaded entry that it replaces, if any.
    pub fn insert(&mut self, key: LetterKey, entry: IndexEntry) -> Option<IndexEntry> {
        let number = self.page_with_room();
        let replaced = self.page_of.insert(key, number).and_then(|earlier| {
            let page = self.loaded.get_mut(&earlier)?;
            page.is_changed = true;
            page.entries.remove(&key)
        });
        let page = self.loaded.entry(number).or_default();
        page.entries.insert(key, entry);
        page.is_changed = true;
        replaced
    }

    fn page_with_room(&mut self) -> PageNumber {
        let has_room = |number: &PageNumber| self.size_of(*number) < Some(PAGE_MAX_ENTRIES);
        let number = self.newest.filter(has_room).unwrap_or_else(|| {
            let last = self.pages.keys().next_back().max(self.loaded.keys().next_back());
            last.map_or(0, |last| last + 1)
        });
        *self.newest.insert(number)
    }

    fn size_of(&self, number: PageNumber) -> Option<usize> {
        Some(self.loaded.get(&number)?.entries.len())
    }

    pub fn changed_pages(&self) -> usize {
        self.loaded.values().filter(|page| page.is_changed).count()
    }

    /// Takes a page out of the index for good.
    pub fn remove_page(&mut self, number: PageNumber) {
        self.unload(number);
        self.pages.remove(&number);
    }

    /// Frees the unchanged pages that are not `wanted`.
    pub fn unload_all_but(&mut self, wanted: &BTreeSet<PageNumber>) {
        let unchanged = self.loaded.iter().filter(|(_, page)| !page.is_changed);
        let unwanted: Vec<_> =
            unchanged.map(|(number, _)| *number).filter(|it| !wanted.contains(it)).collect();
        for number in unwanted {
            self.unload(number);
        }
    }

    fn unload(&mut self, number: PageNumber) -> BTreeMap<LetterKey, IndexEntry> {
        let entries = self.loaded.remove(&number).unwrap_or_default().entries;
        for key in entries.keys() {
            if self.page_of.get(key) == Some(&number) {
                self.page_of.remove(key);
            }
        }
        entries
    }

    /// Names and summarises the pages that have changed, and returns them to be stored.
    pub fn write(
        &mut self,
        mut next_name: impl FnMut() -> String,
        now: Timestamp,
    ) -> Vec<(String, Vec<IndexEntry>)> {
        if self.newest.take().is_some() {
            self.merge_last_pages();
        }
        let last_departure = self.pages.values().map(|page| page.departure_order).max();
        let mut written = Vec::new();
        for (number, page) in self.loaded.iter_mut().filter(|(_, page)| page.is_changed) {
            page.is_changed = false;
            let entries: Vec<_> = page.entries.values().cloned().collect();
            if let Some(mut summary) = PageSummary::of(next_name(), &entries, now) {
                summary.departure_order = match self.pages.get(number) {
                    Some(before) if summary.gone() <= before.gone() => before.departure_order,
                    _ => last_departure.unwrap_or(0) + 1,
                };
                written.push((summary.name.clone(), entries));
                self.pages.insert(*number, summary);
            } else {
                self.pages.remove(number);
            }
        }
        written
    }

    fn merge_last_pages(&mut self) {
        while let Some((earlier, last)) = self.last_two_pages()
            && let Some((earlier_size, last_size)) = self.size_of(earlier).zip(self.size_of(last))
            && should_merge(earlier_size, last_size)
        {
            let entries = self.unload(last);
            self.pages.remove(&last);
            self.page_of.extend(entries.keys().map(|key| (*key, earlier)));
            let page = self.loaded.entry(earlier).or_default();
            page.entries.extend(entries);
            page.is_changed = true;
        }
    }

    fn last_two_pages(&self) -> Option<(PageNumber, PageNumber)> {
        let stored = self.pages.keys().rev().take(2);
        let mut numbers: BTreeSet<_> = stored.chain(self.loaded.keys()).copied().collect();
        let last = numbers.pop_last()?;
        Some((numbers.pop_last()?, last))
    }
}

fn should_merge(earlier: usize, last: usize) -> bool {
    earlier + last <= PAGE_MAX_ENTRIES
        && (earlier < PAGE_MIN_ENTRIES || earlier <= last * MERGE_RATIO)
}
