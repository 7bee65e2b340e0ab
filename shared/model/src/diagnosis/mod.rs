//! What a letter is, and why it failed, as far as the letter itself tells.
//!
//! Nothing here can fail: what is not understood is described as text, binary or opaque.

mod binary;
mod body;
mod chain;
mod contents;
mod diagnoser;
mod enclosed;
mod envelopes;
mod error_text;
mod excerpt;
mod filing;
mod findings;
mod fingerprint;
mod headline;
mod json;
mod layers;
mod log_line;
mod log_prefix;
mod name;
mod outcome;
pub(crate) mod pattern;
mod reading;
mod redrive_facts;
mod sample;
mod search;
mod selector;
mod shape;
mod short_name;
mod stream_range;
pub(crate) mod token;
mod trace;
mod unwrap;

pub use body::Form;
pub use contents::{Contents, Payload};
pub(crate) use diagnoser::DrillKind;
pub use diagnoser::{DRILL_KIND, Diagnoser};
pub(crate) use enclosed::enclosed_len;
pub use findings::Clue;
pub use fingerprint::{ALGORITHM_VERSION, Fingerprint};
pub use headline::headline;
pub use json::parse_body;
pub use log_line::from_log_line;
pub use outcome::{Basis, Diagnosis};
pub(crate) use pattern::{of_error as error_pattern, of_kind as kind_pattern};
pub(crate) use redrive_facts::stream_range;
pub use redrive_facts::{expires_at, failed_queue, s3_pointer};
pub use sample::{payload, sample};
pub use search::{TextMatch, find_in_letter, find_in_text, is_unopened};
pub use selector::Selector;
pub(crate) use shape::hash_of_text;
pub use shape::{Field, MAX_FIELDS, Shape, Types};
pub(crate) use short_name::short_name;
pub(crate) use stream_range::StreamRange;
pub use trace::Trace;
