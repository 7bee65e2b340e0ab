//! What the product says at the end, read as `dlo` reads it.

use std::collections::BTreeMap;

use dlo_model::ledger::{IndexEntry, Ledger};
use dlo_store::{Days, IndexReader, LetterReader, no_incidents};

use crate::stack::Stack;

pub struct Belief {
    pub ledger: Ledger,
    pub pages: usize,
    /// Every line of every page.
    pub entries: Vec<IndexEntry>,
    /// The same, by message id.
    pub index: BTreeMap<String, IndexEntry>,
    /// What `dlo letters` gives. It includes letters that were stored and never committed.
    pub listed: BTreeMap<String, IndexEntry>,
}

impl Belief {
    pub async fn read(stack: &Stack) -> Result<Self, Box<dyn std::error::Error>> {
        let store = stack.store();
        let ledger = store.ledger(&stack.dlq, no_incidents).await?.ok_or("there is no ledger")?;
        let snapshot = store.snapshot(&stack.dlq).await?.ok_or("the index is not finished")?;
        let pages = snapshot.pages.len();
        let mut reader = IndexReader::new(store.clone(), snapshot);
        let mut entries = Vec::new();
        reader.scan(|_| true, |entry| entries.push(entry.clone())).await?;
        let index = entries.iter().map(|it| (it.message_id.clone(), it.clone())).collect();

        let segments = store.segments(&stack.dlq, Days::default()).await?;
        let mut reader = LetterReader::new(reader, segments, stack.cloud.now());
        let mut listed = BTreeMap::new();
        while let Some(letter) = reader.next().await? {
            if listed.insert(letter.entry.message_id.clone(), letter.entry).is_some() {
                return Err("a letter is listed twice".into());
            }
        }
        Ok(Self { ledger, pages, entries, index, listed })
    }
}
