//! An error with what varies between letters replaced by `*`.
//!
//! Ids, times, counts, addresses and quoted values vary. Exception types, HTTP statuses, error codes
//! and the names of fields do not, and are told from the rest by the words around them.

pub(crate) mod lexer;
mod of_text;
pub(crate) mod vocabulary;

pub(crate) use of_text::{Context, MAX_WORDS, WORD_MAX_BYTES, compared_lines};
pub use of_text::{of_error, of_kind, signature};

#[cfg(test)]
mod tests;
