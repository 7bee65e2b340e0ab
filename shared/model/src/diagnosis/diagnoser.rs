//! From a letter to its diagnosis.

use serde::{Deserialize, Serialize};

use super::{
    Basis, Clue, Diagnosis, Fingerprint, Selector, Shape, body, excerpt, pattern,
    reading::Reading,
    token,
    unwrap::{Configured, Unwrapped, unwrap},
};
use crate::{Letter, QueueArn};

/// The kind of the letter that `dlo drill` sends.
pub const DRILL_KIND: &str = "dlo.drill";
const KIND_MAX_BYTES: usize = 300;
const ERROR_MAX_BYTES: usize = 2_000;

/// Where the owner says that a letter's kind and error are. This outranks what envelopes say.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Diagnoser {
    pub kind_at: Vec<Selector>,
    pub error_at: Vec<Selector>,
}

/// How to read a letter of [`DRILL_KIND`], which anyone who can send to a queue can write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DrillKind {
    IsADrill,
    IsOrdinary,
}

impl Diagnoser {
    pub fn diagnose(&self, letter: &Letter, queue: &QueueArn) -> Diagnosis {
        self.diagnose_as(letter, queue, DrillKind::IsADrill)
    }

    pub(crate) fn diagnose_as(
        &self,
        letter: &Letter,
        queue: &QueueArn,
        drill_kind: DrillKind,
    ) -> Diagnosis {
        let configured = Configured { kind_at: &self.kind_at, error_at: &self.error_at };
        let Unwrapped { found, body, released, released_layers } = unwrap(letter, configured);
        let form = body.form();
        let shape = body.json().map(Shape::of).unwrap_or_default();

        // The ledger finds an incident with an error by the fingerprint that version 1 gave it.
        let reading = if released.explains() { &released } else { &found.current };
        let kind = kind_of(reading);
        let pattern = reading.error.as_ref().map(|(_, error)| pattern::of_error(error));

        let mut digest = Fingerprint::digest();
        digest.add(queue.as_str());
        digest.add(letter.source_queue_arn().unwrap_or_default());
        digest.add(reading.target.as_deref().unwrap_or_default());
        digest.add(&pattern::of_kind(kind.as_deref().unwrap_or_default()));
        digest.add(&pattern::signature(pattern.as_deref().unwrap_or_default()));
        let basis = if drill_kind == DrillKind::IsADrill && kind.as_deref() == Some(DRILL_KIND) {
            digest.add(&letter.body);
            Basis::Drill
        } else if reading.explains() {
            Basis::Error
        } else {
            // A wrapping that the consumer does not expect is a cause; compression varies by size.
            // Envelopes added since version 1 are left out, so that naming one splits no incident.
            let layers = found.envelopes.iter().take(released_layers);
            let wrappings = layers.filter(|name| !body::ENCODINGS.contains(name));
            wrappings.for_each(|name| digest.add(name));
            digest.add(form.describe());
            let family = digest.fingerprint();
            digest.add(&shape.signature());
            Basis::Shape { family }
        };

        let kind = kind_of(&found.current);
        let error = found.current.error.map(|(_, error)| excerpt::abridge(&error, ERROR_MAX_BYTES));
        let mut clues = found.clues;
        clues.extend(error.as_deref().and_then(Clue::in_error));
        Diagnosis {
            fingerprint: digest.fingerprint(),
            basis,
            kind,
            error,
            target: found.current.target,
            envelopes: found.envelopes,
            form,
            shape,
            trace: found.trace,
            request_id: found.request_id,
            clues,
        }
    }
}

fn kind_of(reading: &Reading) -> Option<String> {
    reading.kind.as_ref().map(|(_, kind)| token::cut(kind, KIND_MAX_BYTES))
}
