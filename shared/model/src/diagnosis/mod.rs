//! What a letter is, and why it failed, as far as the letter itself tells.
//!
//! Nothing here can fail: what is not understood is described as text, binary or opaque.

mod body;
mod diagnoser;
mod envelopes;
mod error_text;
mod filing;
mod findings;
mod fingerprint;
mod json;
mod outcome;
pub(crate) mod pattern;
mod sample;
mod selector;
mod shape;
pub(crate) mod token;
mod trace;
mod unwrap;

pub use body::Form;
pub(crate) use diagnoser::DrillKind;
pub use diagnoser::{DRILL_KIND, Diagnoser};
pub use error_text::{from_log_line, headline};
pub use findings::Clue;
pub use fingerprint::{ALGORITHM_VERSION, Fingerprint};
pub use json::parse_body;
pub use outcome::{Basis, Diagnosis};
pub(crate) use pattern::of_error as error_pattern;
pub use sample::{payload, sample};
pub use selector::Selector;
pub(crate) use shape::hash_of_text;
pub use shape::{Field, MAX_FIELDS, Shape, Types};
pub use trace::Trace;
