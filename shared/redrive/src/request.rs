//! What a person asks for.

use std::{sync::Arc, time::Duration};

use dlo_model::{QueueFacts, Record};
use dlo_queue::Queue;

use crate::Filter;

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
    /// In place of each letter's own source queue.
    pub to: Option<Destination>,
    pub per_second: f64,
    pub canary: Canary,
    pub max_returns: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Canary {
    Skip,
    /// For as long as a letter needs to fail again.
    WaitInFull,
    Wait(Duration),
}

#[derive(Clone)]
pub struct Destination {
    pub queue: Queue,
    pub facts: QueueFacts,
}

impl Request {
    /// Nothing, for a discard.
    pub fn redrive(&self) -> Option<&RedriveOptions> {
        match &self.operation {
            Operation::Redrive(options) => Some(options),
            Operation::Discard => None,
        }
    }

    pub(crate) fn has_room_after(&self, letters: u64) -> bool {
        self.limit.is_none_or(|limit| letters < limit)
    }
}
