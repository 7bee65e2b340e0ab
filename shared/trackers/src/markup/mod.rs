//! The trackers' markups. In none of them can a letter's text be anything but text.

pub mod adf;
pub mod wiki;

mod text;

pub use dlo_model::document::markdown;
pub use text::text;
