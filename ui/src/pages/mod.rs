//! One file for each page, with its handlers and what its template is given.

pub mod doctor;
pub mod download;
pub mod edit;
pub mod incident;
pub mod job;
pub mod jobs;
pub mod letter;
pub mod letters;
pub mod mute;
pub mod overview;
pub mod peek;
pub mod plan;
pub mod queue;
pub mod report;
pub mod trace;

mod acting;
mod places;
