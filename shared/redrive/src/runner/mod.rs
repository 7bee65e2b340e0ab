//! Carrying a job out.

mod archived;
mod begin;
mod behind;
mod kept;
mod lookout;
mod pending;
mod run;
mod state;
mod step;
mod watch;
mod wave;

pub use pending::PendingLetters;
pub use run::run;
