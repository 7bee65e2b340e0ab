//! The commands, one file each, and what those that handle letters share.

pub mod discard;
pub mod doctor;
pub mod drill;
pub mod incidents;
pub mod jobs;
pub mod letters;
pub mod migrate;
pub mod mute;
pub mod peek;
pub mod rebuild;
pub mod redrive;
pub mod show;
pub mod sweep;

mod copy;
mod edits_text;
mod managed;
mod plan_text;
mod session;
