//! The only way for text from outside to become [`Safe`](crate::Safe).

mod masker;
mod patterns;
mod payload;
mod settings;

pub use masker::Masker;
pub use settings::{Disclosure, Key, Pattern};
