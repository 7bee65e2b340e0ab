//! What a person asks for.

use std::{collections::HashMap, sync::Arc};

use dlo_model::{LetterKey, Record, ledger::Pace};

use crate::{Destination, Filter};

#[derive(Clone)]
pub struct Request {
    pub operation: Operation,
    pub source: LetterSource,
    pub filter: Filter,
    pub limit: Option<u64>,
}

#[derive(Clone)]
pub enum Operation {
    Redrive(Box<RedriveOptions>),
    Discard,
}

#[derive(Clone)]
pub enum LetterSource {
    /// Kept letters that are in the queue, and drained ones that are still open.
    Open,
    /// Those, and letters that have left the queue or closed with age.
    Archive,
    /// These are sent in place of the archived letters that have their ids.
    Edited(Arc<[Record<'static>]>),
}

#[derive(Clone)]
pub struct RedriveOptions {
    /// In place of where each letter was going.
    pub to: Option<Destination>,
    pub pace: Pace,
}

impl Request {
    /// Nothing, for a discard.
    pub fn redrive(&self) -> Option<&RedriveOptions> {
        match &self.operation {
            Operation::Redrive(options) => Some(options),
            Operation::Discard => None,
        }
    }

    /// By the letter that each replaces.
    pub(crate) fn edits(&self) -> HashMap<LetterKey, &Record<'static>> {
        let LetterSource::Edited(records) = &self.source else { return HashMap::new() };
        records.iter().map(|record| (LetterKey::of(&record.message_id), record)).collect()
    }

    pub(crate) fn has_room_after(&self, letters: u64) -> bool {
        self.limit.is_none_or(|limit| letters < limit)
    }
}
