//! The chat services and the pager. Each vendor is one file.

pub mod chat;
pub mod pager;

mod channels;

pub use channels::{Channels, ChannelsConfig, LeftOut};
