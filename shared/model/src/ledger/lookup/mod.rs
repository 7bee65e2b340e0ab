//! Which letters to look up in the consumer's log, and what follows from the answers.

mod inference;
mod sample;
mod step;

pub use inference::Inference;
pub use sample::{Candidate, FLOOD_LETTERS, SAMPLE_LETTERS, choose};
pub use step::{Answer, LOGS_WAIT, Step, Wait, next_look, next_step};
