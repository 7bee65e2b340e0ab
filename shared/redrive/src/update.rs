//! What a long operation says while it works.

use std::{sync::Arc, time::Duration};

use dlo_model::{
    Depth, QueueName,
    ledger::{Holder, JobId},
};
use dlo_store::Loss;

pub type Observer = Arc<dyn Fn(Update) + Send + Sync>;

#[derive(Debug, Clone)]
pub enum Update {
    WaitingFor(Holder),
    /// A migration or a rebuild has to be finished first.
    Indexing(QueueName),
    /// It is finished, and could not tell the status of `assumed` letters.
    Indexed {
        assumed: u64,
        losses: Vec<Loss>,
    },
    /// Until [`Self::Paused`], the [`dlo_sweep::Progress`] counts the letters that are received.
    ReadingQueue,
    /// So many letters are about to be sent, discarded or moved.
    Handling(u64),
    /// So many segments of this queue are about to be searched.
    Searching(QueueName, u64),
    /// So many letters have been handled, or segments searched, in all.
    Handled(u64),
    /// The reading, the search or the handling has ended.
    Paused,
    /// SQS's counts do not agree with what was seen, and can be this far behind.
    WaitingForCounts(Duration),
    /// A job has some of these letters, and it takes a few seconds to see whether anyone runs it.
    CheckingRunner(JobId),
    JobBegan(JobId),
    /// A wave has been sent, and is watched. The first is number 1.
    Watching {
        job: JobId,
        wave: u32,
        letters: u64,
        at_most: Duration,
        ends_early: bool,
    },
    /// Said now and then during a long wait.
    StillWatching {
        left: Duration,
        backlog: Option<Depth>,
    },
    WavePassed {
        wave: u32,
        returned: u64,
    },
}
