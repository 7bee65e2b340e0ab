//! A letter's own values, and taking them out of its error.

mod of_letter;

pub use of_letter::Values;
