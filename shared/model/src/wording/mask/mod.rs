//! The only way for text from outside to become [`Safe`](crate::Safe).

mod encodings;
mod masker;
mod named;
mod numbers;
mod patterns;
mod payload;
mod settings;
mod value;

pub use masker::Masker;
pub use settings::{Disclosure, Key, Pattern};
