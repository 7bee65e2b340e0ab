//! A ticket or a notice, written once and rendered for each service.
//!
//! It holds only [`Safe`](crate::Safe) text and no markup: renderers escape every character of it.

pub mod markdown;

mod fit;
mod markup;
mod parts;

pub use markup::{Markup, WORD_JOINER};
pub use parts::{Block, Document, Line, Span};
