//! The journal of what people did: numbered entries, each created once.

use dlo_model::{
    QueueName,
    ledger::{Action, ActionKind, keys},
};
use futures::{StreamExt, TryStreamExt, stream};

use crate::{
    Store, StoreError,
    codec::{decode, encode},
    store::Swap,
};

const ENTRIES_READ_AT_ONCE: usize = 32;
/// Only a run that lost its lease in mid-step takes a number from the holder, and it takes one.
const NUMBERS_TRIED: u64 = 20;

impl Store {
    /// Adds `action` as the first free entry after `last`, and returns its number.
    ///
    /// It needs no lease: a run that has lost its lease must still record what it has sent.
    pub async fn append_action(
        &self,
        queue: &QueueName,
        last: u64,
        action: &Action,
    ) -> Result<u64, StoreError> {
        let json = encode(action);
        let mut number = last + 1;
        for _ in 0..NUMBERS_TRIED {
            match self.swap(&keys::action(queue, number), json.clone(), None).await? {
                Swap::Done(_) => return Ok(number),
                // Numbers have no gaps, since readers stop at the first that is free.
                Swap::Lost(None) => {}
                Swap::Lost(Some(_)) => number = self.last_action(queue).await?.max(number) + 1,
            }
        }
        Err(StoreError::Overtaken { key: keys::action(queue, number) })
    }

    pub async fn action(
        &self,
        queue: &QueueName,
        number: u64,
    ) -> Result<Option<Action>, StoreError> {
        let key = keys::action(queue, number);
        let object = self.objects.get(&key).await?;
        object.map(|object| decode(&key, &object.bytes, Action::VERSION)).transpose()
    }

    /// Every entry that has not expired, with its number, oldest first.
    pub async fn journal(&self, queue: &QueueName) -> Result<Vec<(u64, Action)>, StoreError> {
        let mut entries = Vec::new();
        self.scan_journal(queue, |number, action| entries.push((number, action))).await?;
        Ok(entries)
    }

    /// The same, with only a few in memory at a time.
    pub async fn scan_journal(
        &self,
        queue: &QueueName,
        mut visit: impl FnMut(u64, Action),
    ) -> Result<(), StoreError> {
        let read = |number| async move {
            Ok::<_, StoreError>((number, self.action(queue, number).await?))
        };
        let reads = stream::iter(self.action_numbers(queue).await?).map(read);
        let mut reads = reads.buffered(ENTRIES_READ_AT_ONCE);
        while let Some((number, action)) = reads.try_next().await? {
            if let Some(action) = action {
                visit(number, action);
            }
        }
        Ok(())
    }

    /// Takes the text of its filters out of a job's approval. Nothing else ever changes an entry.
    pub async fn forget_filter_text(
        &self,
        queue: &QueueName,
        approval: u64,
    ) -> Result<(), StoreError> {
        let key = keys::action(queue, approval);
        let Some(object) = self.objects.get(&key).await? else { return Ok(()) };
        let mut action: Action = decode(&key, &object.bytes, Action::VERSION)?;
        let ActionKind::Approve(approved) = &mut action.kind else { return Ok(()) };
        if approved.choice.texts().next().is_none() {
            return Ok(());
        }
        approved.choice.grep = None;
        approved.choice.paths.clear();
        // A writer that got there first has made this same change.
        self.swap(&key, encode(&action), Some(&object.etag)).await.map(drop)
    }

    async fn last_action(&self, queue: &QueueName) -> Result<u64, StoreError> {
        Ok(self.action_numbers(queue).await?.last().copied().unwrap_or(0))
    }

    async fn action_numbers(&self, queue: &QueueName) -> Result<Vec<u64>, StoreError> {
        let keys = self.objects.list(&keys::journal(queue)).await?;
        Ok(keys.iter().filter_map(|key| keys::action_number(key)).collect())
    }
}
