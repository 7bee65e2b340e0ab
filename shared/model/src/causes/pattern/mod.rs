//! When two errors are one cause.
//!
//! What is plainly an id, a number or an address varies from the first letter on. Any other word is
//! taken to matter until [`learn`] has seen many others in its place.

pub(super) mod ordinary;
pub(super) mod spelling;
pub(super) mod words;

mod alignment;
mod learning;
mod names;
mod part;
mod stand_ins;
mod template;

pub use learning::{Learned, learn};
pub use template::Pattern;
