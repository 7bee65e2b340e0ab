//! Everything that decides which incident a letter is in.

use jiff::Timestamp;

use super::{CauseSource, ErrorPattern, IncidentBasis, Split};
use crate::{
    Letter, LetterKey, QueueArn,
    causes::{Finding, Pattern, Role, Tie, Values},
    diagnosis::{self, Basis, Clue, Diagnosis, Fingerprint, Selector},
    text::clip,
};

const SPLIT_VALUE_MAX_CHARS: usize = 200;

#[derive(Clone)]
pub struct Filing {
    /// What the letter says itself.
    pub diagnosis: Diagnosis,
    /// Letters that share it share an incident.
    pub fingerprint: Fingerprint,
    pub basis: IncidentBasis,
    pub cause: CauseSource,
    /// With the letter's values replaced by their paths.
    pub(super) error: Option<String>,
    pub(super) pattern: Option<ErrorPattern>,
    pub(super) split: Option<Split>,
    pub(super) logged: Option<Logged>,
}

/// How an error came from the consumer's log.
#[derive(Clone)]
pub(super) struct Logged {
    pub class: Option<String>,
    pub at: Timestamp,
    pub tie: Tie,
}

impl Filing {
    /// By the diagnosis alone, with its own fingerprint.
    pub fn as_diagnosed(diagnosis: Diagnosis) -> Self {
        let has_cause = diagnosis.basis == Basis::Error;
        Self {
            fingerprint: diagnosis.fingerprint.clone(),
            basis: diagnosis.basis.clone().into(),
            cause: if has_cause { CauseSource::Letter } else { CauseSource::Unknown },
            error: None,
            pattern: None,
            split: None,
            logged: None,
            diagnosis,
        }
    }

    /// By the error that the letter carries, or else by its shape.
    pub(super) fn of_letter(letter: &Letter, diagnosis: Diagnosis, split_at: &[Selector]) -> Self {
        let mut filing = Self::as_diagnosed(diagnosis);
        let error = filing.diagnosis.error.as_deref();
        filing.error = error.map(|error| Values::of(letter).replace_in(error));
        if filing.basis != IncidentBasis::Drill {
            filing.split = split_of(letter, split_at);
        }
        match (&filing.basis, &filing.split) {
            (IncidentBasis::Error, _) => {
                let kind = filing.diagnosis.kind.as_deref().map(diagnosis::kind_pattern);
                filing.group_by_error(letter, &["carried", &kind.unwrap_or_default()]);
            }
            (IncidentBasis::Shape { family }, Some(Split { path, value })) => {
                let split =
                    |whole: &Fingerprint| Fingerprint::of_cause(&[whole.as_str(), path, value]);
                filing.fingerprint = split(&filing.fingerprint);
                filing.basis = IncidentBasis::Shape { family: split(family) };
            }
            _ => {}
        }
        filing
    }

    /// By what the log says of the letter. `error` is the finding's, less any other letter's values.
    ///
    /// The kind is left out: a database that is down is one cause, whichever messages it fails.
    #[must_use]
    pub fn with_finding(mut self, letter: &Letter, finding: &Finding, error: &str) -> Self {
        let Finding { role, tie, logged_at, .. } = *finding;
        self.cause = if tie == Tie::Id { CauseSource::Seen } else { CauseSource::Inferred };
        self.logged = Some(Logged { class: finding.error.class.clone(), at: logged_at, tie });
        self.error = Some(Values::of(letter).replace_in(error));
        match role {
            Role::Own => {
                self.basis = IncidentBasis::LoggedError;
                self.group_by_error(letter, &["logged"]);
            }
            Role::InBatch => {
                self.basis = IncidentBasis::BatchError;
                self.group_by_error(letter, &["batch"]);
            }
            // Whatever the other letter threw, these need the same remedy.
            Role::Bystander => {
                self.basis = IncidentBasis::Bystanders;
                (self.error, self.pattern, self.split) = (None, None, None);
                let source = letter.source_queue_arn().unwrap_or_default();
                self.fingerprint = Fingerprint::of_cause(&["bystanders", source]);
            }
        }
        self
    }

    /// By its shape, for a letter whose error is from before its last redrive.
    #[must_use]
    pub(super) fn without_error(mut self, letter: &Letter) -> Self {
        let kind = self.diagnosis.kind.as_deref().map(diagnosis::kind_pattern).unwrap_or_default();
        let split = self.split.as_ref().map_or("", |split| &split.value);
        let source = letter.source_queue_arn().unwrap_or_default();
        let family = Fingerprint::of_cause(&["returned", source, &kind, split]);
        let paths = self.diagnosis.shape.fields().map(|(path, _)| path);
        let parts: Vec<_> = [family.as_str()].into_iter().chain(paths).collect();
        self.fingerprint = Fingerprint::of_cause(&parts);
        self.basis = IncidentBasis::Shape { family };
        self.cause = CauseSource::Unknown;
        (self.error, self.pattern, self.diagnosis.target) = (None, None, None);
        self.diagnosis.clues.retain(|clue| !matches!(clue, Clue::Throttled | Clue::ReceiptExpired));
        self
    }

    /// What a redrive would know this letter by: its message id, or a failed invocation's request id.
    pub fn ids_as_a_return(&self, key: LetterKey) -> impl Iterator<Item = LetterKey> + use<> {
        [Some(key), self.diagnosis.request_id.as_deref().map(LetterKey::of)].into_iter().flatten()
    }

    pub(super) fn awaited(queue: &QueueArn) -> Self {
        Self::waiting(queue, "awaited", IncidentBasis::Awaited, CauseSource::Awaited)
    }

    pub fn not_looked_up(queue: &QueueArn) -> Self {
        Self::waiting(queue, "not looked up", IncidentBasis::NotLookedUp, CauseSource::Pending)
    }

    pub(super) fn overflow(queue: &QueueArn) -> Self {
        Self::as_diagnosed(Diagnosis::overflow(queue))
    }

    pub fn undiagnosed(queue: &QueueArn) -> Self {
        Self::as_diagnosed(Diagnosis::skipped(queue))
    }

    /// For a letter whose cause is not known, and which is still to be looked up.
    #[must_use]
    pub fn still_to_look_up(mut self) -> Self {
        if self.cause == CauseSource::Unknown {
            self.cause = CauseSource::Pending;
        }
        self
    }

    fn waiting(queue: &QueueArn, name: &str, basis: IncidentBasis, cause: CauseSource) -> Self {
        Self {
            fingerprint: Fingerprint::of_cause(&[name]),
            basis,
            cause,
            ..Self::undiagnosed(queue)
        }
    }

    /// Only errors with the same source, target, split and `labels` can share an incident.
    fn group_by_error(&mut self, letter: &Letter, labels: &[&str]) {
        let mut parts = labels.to_vec();
        parts.push(letter.source_queue_arn().unwrap_or_default());
        parts.push(self.diagnosis.target.as_deref().unwrap_or_default());
        if let Some(Split { path, value }) = &self.split {
            parts.extend([path.as_str(), value]);
        }
        let family = Fingerprint::of_cause(&parts);
        let pattern = Pattern::of(self.error.as_deref().unwrap_or_default());
        self.fingerprint = Fingerprint::of_cause(&[family.as_str(), &pattern.signature()]);
        self.pattern = Some(ErrorPattern { family, pattern });
    }
}

fn split_of(letter: &Letter, split_at: &[Selector]) -> Option<Split> {
    if split_at.is_empty() {
        return None;
    }
    let payload = diagnosis::payload(letter);
    split_at.iter().find_map(|selector| {
        let value = selector.value_in(letter, payload.as_ref())?;
        Some(Split { path: selector.name().to_owned(), value: clip(&value, SPLIT_VALUE_MAX_CHARS) })
    })
}
