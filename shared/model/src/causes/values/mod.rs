//! A letter's own values, and taking them out of its error.

mod brackets;
mod coincidence;
mod dumps;
mod escapes;
mod fields;
mod folding;
mod ids;
mod index;
mod mentions;
mod of_letter;
mod replies;

pub use of_letter::Values;
