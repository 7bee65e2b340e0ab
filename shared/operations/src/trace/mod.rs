//! What happened to the letters that have some message id or text, in every queue.

mod coverage;
mod find;
mod one_letter;
mod story;
mod telling;
mod tracer;

pub use coverage::Coverage;
pub use one_letter::TracedLetter;
pub use story::{Event, Happening, Story};
pub use tracer::{SearchedBy, Trace};
