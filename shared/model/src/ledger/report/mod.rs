//! What happened to a queue's letters in a period, from its index. No letter is read.

mod episode;
mod figures;
mod queue;
mod tally;

pub use episode::Episode;
pub use figures::{Durations, Figures, Statuses};
pub use queue::{IncidentReport, QueueReport, RedriveReport};
pub use tally::{EXPIRING_WITHIN, Period, Tally};
