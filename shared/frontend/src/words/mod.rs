//! The results of operations, in sentences and tables.

pub mod doctor;
pub mod job;
pub mod mute;
pub mod outcome;
pub mod plan;
pub mod report;
pub mod sweep;
pub mod timeline;
pub mod trace;
pub mod update;

mod edits;
mod report_csv;
mod text;

pub use text::{duration, inert, time};
