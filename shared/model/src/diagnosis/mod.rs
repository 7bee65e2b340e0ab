//! What a letter is, and why it failed, as far as the letter itself tells.
//!
//! Nothing here can fail: what is not understood is described as text, binary or opaque.

mod body;
mod envelopes;
mod error_text;
mod findings;
mod fingerprint;
mod json;
mod pattern;
mod sample;
mod selector;
mod shape;
mod token;
mod trace;
mod unwrap;

pub use body::Form;
pub use error_text::{from_log_line, headline};
pub use findings::Clue;
pub use fingerprint::{ALGORITHM_VERSION, Fingerprint};
pub use json::parse_body;
pub(crate) use pattern::of_error as error_pattern;
pub use sample::{payload, sample};
pub use selector::Selector;
pub(crate) use shape::hash_of_text;
pub use shape::{Field, MAX_FIELDS, Shape, Types};
pub use trace::Trace;

use serde::{Deserialize, Serialize};

use crate::{Letter, QueueArn};
use findings::Rank;

/// The kind of the letter that `dlo drill` sends.
pub const DRILL_KIND: &str = "dlo.drill";
const KIND_MAX_BYTES: usize = 300;
const ERROR_MAX_BYTES: usize = 2_000;

/// Why letters belong together.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Their errors read the same, but for what varies.
    Error,
    /// Their shapes are alike. Only shapes of one family are compared.
    Shape {
        family: Fingerprint,
    },
    Drill,
    /// The queue has too many incidents for another.
    Overflow,
    Undiagnosed,
}

#[derive(Clone)]
pub struct Diagnosis {
    pub fingerprint: Fingerprint,
    pub basis: Basis,
    pub kind: Option<String>,
    pub error: Option<String>,
    /// The function or other target that failed, for letters that no queue dead-lettered.
    pub target: Option<String>,
    /// From the outside in.
    pub envelopes: Vec<&'static str>,
    pub form: Form,
    pub shape: Shape,
    pub trace: Option<Trace>,
    /// What the consumer's log knows this letter by, if not by its message id.
    pub request_id: Option<String>,
    pub clues: Vec<Clue>,
}

/// The owner's word on where a letter's kind and error are. It outranks what envelopes say.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Diagnoser {
    pub kind_at: Vec<Selector>,
    pub error_at: Vec<Selector>,
}

impl Diagnoser {
    pub fn diagnose(&self, letter: &Letter, queue: &QueueArn) -> Diagnosis {
        let (found, body) = unwrap::unwrap(letter, self);
        let (form, shape) = (body.form(), body.json().map(Shape::of).unwrap_or_default());
        let kind = found.kind.map(|(_, kind)| token::cut(&kind, KIND_MAX_BYTES));
        let pattern = found.error.as_ref().map(|(_, error)| pattern::of_error(error));
        let explains = found.error.as_ref().is_some_and(|(rank, _)| *rank > Rank::Fallback);

        let mut digest = Fingerprint::digest();
        digest.add(queue.as_str());
        digest.add(letter.source_queue_arn().unwrap_or_default());
        digest.add(found.target.as_deref().unwrap_or_default());
        digest.add(&pattern::of_kind(kind.as_deref().unwrap_or_default()));
        digest.add(&pattern::signature(pattern.as_deref().unwrap_or_default()));
        let basis = if kind.as_deref() == Some(DRILL_KIND) {
            digest.add(&letter.body);
            Basis::Drill
        } else if explains {
            Basis::Error
        } else {
            // A wrapping that the consumer does not expect is a cause; compression varies by size.
            let wrappings = found.envelopes.iter().filter(|name| !body::ENCODINGS.contains(name));
            wrappings.for_each(|name| digest.add(name));
            digest.add(form.describe());
            let family = digest.fingerprint();
            digest.add(&shape.signature());
            Basis::Shape { family }
        };

        let error = found.error.map(|(_, error)| error_text::abridge(&error, ERROR_MAX_BYTES));
        let mut clues = found.clues;
        clues.extend(error.as_deref().and_then(Clue::in_error));
        let (target, envelopes, trace, request_id) =
            (found.target, found.envelopes, found.trace, found.request_id);
        Diagnosis {
            fingerprint: digest.fingerprint(),
            basis,
            kind,
            error,
            target,
            envelopes,
            form,
            shape,
            trace,
            request_id,
            clues,
        }
    }
}

impl Diagnosis {
    /// For a sweep that must not look inside letters, because doing so may have killed the last two.
    pub fn skipped(queue: &QueueArn) -> Self {
        Self::catch_all(queue, Basis::Undiagnosed, "undiagnosed")
    }

    pub(crate) fn overflow(queue: &QueueArn) -> Self {
        Self::catch_all(queue, Basis::Overflow, "overflow")
    }

    fn catch_all(queue: &QueueArn, basis: Basis, name: &str) -> Self {
        let mut digest = Fingerprint::digest();
        digest.add(name);
        digest.add(queue.as_str());
        Self {
            fingerprint: digest.fingerprint(),
            basis,
            kind: None,
            error: None,
            target: None,
            envelopes: Vec::new(),
            form: Form::Unexamined,
            shape: Shape::default(),
            trace: None,
            request_id: None,
            clues: Vec::new(),
        }
    }
}
