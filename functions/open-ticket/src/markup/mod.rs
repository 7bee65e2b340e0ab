//! The trackers' markups. In none of them can a letter's text be anything but text.

pub mod adf;
pub mod markdown;
pub mod wiki;

mod text;

pub use text::text;
