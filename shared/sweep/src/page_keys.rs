//! Which letters a page of the index has, at a twentieth of the memory that loading it takes.
//!
//! Just after a flood, the pages in which a return could be have millions of letters.

use std::collections::HashMap;

use dlo_model::{
    LetterKey, QueueName,
    ledger::{IndexEntry, PageNumber},
};
use dlo_store::{Store, StoreError};

/// Sorted, by the name of their page. A page that changes gets a new name.
#[derive(Default)]
pub struct PageKeys(HashMap<String, Vec<LetterKey>>);

impl PageKeys {
    /// Those of `pages` that have one of `keys`. Each is read once, however often this is asked.
    pub async fn having_any(
        &mut self,
        keys: &[LetterKey],
        pages: Vec<(PageNumber, String)>,
        store: &Store,
        queue: &QueueName,
    ) -> Result<Vec<(PageNumber, String)>, StoreError> {
        let mut found = Vec::new();
        for (number, name) in pages {
            if !self.0.contains_key(&name) {
                let entries = store.index_page(queue, &name).await?;
                let mut own: Vec<_> = entries.iter().map(IndexEntry::key).collect();
                own.sort_unstable();
                self.0.insert(name.clone(), own);
            }
            if keys.iter().any(|key| self.0[&name].binary_search(key).is_ok()) {
                found.push((number, name));
            }
        }
        Ok(found)
    }
}
