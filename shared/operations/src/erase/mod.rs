//! Taking letters out of their queue and out of the bucket, at someone's request.
//!
//! The order is: record their ids in the journal, delete them from the queue, rewrite their
//! segments, rewrite the ledger's text, delete the older versions, and record that it is done. From
//! the first step on no reader shows them and no sweep archives them. The later steps go by the
//! journal and not by the filter, so any later erasure finishes one that was killed.

mod criteria;
mod eraser;
mod journal;
mod mentions;
mod plan;
mod purge;
mod receipt;
mod record;
mod scrub;
mod survey;
mod work;

pub use eraser::Eraser;
pub use plan::{Failure, Plan, QueuePlan};
pub use receipt::{Receipt, Removed};
