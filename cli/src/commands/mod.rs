//! The commands, one file each, and what those that handle letters share.

pub mod discard;
pub mod doctor;
pub mod drill;
pub mod erase;
pub mod incidents;
pub mod init;
pub mod jobs;
pub mod letters;
pub mod migrate;
pub mod mute;
pub mod peek;
pub mod rebuild;
pub mod redrive;
pub mod report;
pub mod show;
pub mod sweep;
pub mod trace;
pub mod ui;

mod copy;
mod erase_json;
mod erase_text;
mod managed;
mod session;
