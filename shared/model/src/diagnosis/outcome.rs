//! What diagnosing a letter gives.

use serde::{Deserialize, Serialize};

use super::{Clue, Fingerprint, Form, Shape, Trace};
use crate::QueueArn;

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
