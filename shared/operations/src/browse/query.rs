//! What is asked for a page of letters, and what comes back.

use std::{collections::BTreeSet, time::Duration};

use dlo_model::{Record, ledger::IndexEntry};
use dlo_redrive::Filter;

use super::Position;
use crate::Phrase;

pub struct Query {
    pub filter: Filter,
    /// Found as `dlo trace` finds it: in any letter case, and under any encoding.
    pub phrase: Option<Phrase>,
    /// Only letters that were archived before this.
    pub before: Option<Position>,
    pub limit: usize,
    /// After this long it gives what it has found, and where to go on.
    pub patience: Duration,
}

pub struct Browsed {
    pub letters: Vec<ShownLetter>,
    pub rest: Rest,
    /// A sentence for each segment that could not be read whole.
    pub losses: BTreeSet<String>,
    /// Letters that may have the phrase, and that are binary or held elsewhere.
    pub unopened: u64,
}

pub struct ShownLetter {
    pub entry: IndexEntry,
    /// Nothing, if it has been erased or the archive has lost it.
    pub record: Option<Record<'static>>,
}

pub enum Rest {
    None,
    /// More letters match, before this.
    More(Position),
    /// The time ran out, and nothing before this has been searched.
    Unsearched(Position),
}
