//! What the terminal and the web page share, so that both accept the same values and say the same.
//!
//! A [`Connection`] opens one account and Region with a person's credentials. [`input`] reads what
//! they type, and [`words`] and [`failure`] put results into sentences. Nothing here prints.

pub mod columns;
pub mod failure;
pub mod input;
pub mod words;

mod answers;
mod connection;
mod credentials;
mod place;
mod sheet;

pub use answers::Answers;
pub use connection::{Archive, Connection, begin};
pub use credentials::Caller;
pub use place::Place;
pub use sheet::{Page, Sheet};
