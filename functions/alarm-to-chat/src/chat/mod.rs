//! Doing what chat is owed.

mod alarms;
mod announcer;
mod digest;
mod notices;
mod run;

pub use announcer::Announcer;
