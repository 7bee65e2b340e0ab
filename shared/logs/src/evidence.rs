//! What a search keeps of the pages that it reads, and how far it has looked.

use std::collections::{BTreeMap, BTreeSet};

use dlo_model::causes::{
    LoggedError,
    log::{ErrorEvent, FailedInvocation, Outcome},
};
use jiff::Timestamp;

use crate::{invocations::Progress, span::Span};

const MAX_ERROR_TYPES: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IdSearch {
    #[default]
    NotBegun,
    /// Its ids were not logged when its last attempt was expected.
    Missed,
    /// Its last attempt has been read, or its ids are nowhere in its window.
    Complete,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorSearch {
    #[default]
    Incomplete,
    /// Some lines have the words of an error, and not all of them were read.
    Suspects,
    Complete,
}

/// Why an attempt was read. One that was sought has been read with enough around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sighting {
    InPassing,
    Sought,
}

pub struct SeenAttempt {
    pub at: Timestamp,
    pub outcome: Outcome,
    pub sighting: Sighting,
}

#[derive(Default)]
pub struct LetterEvidence {
    pub id_search: IdSearch,
    pub error_search: ErrorSearch,
    pub last_attempt: Option<SeenAttempt>,
    /// The latest error that holds one of its payload's ids, and none of another letter's.
    pub payload_error: Option<(Timestamp, LoggedError)>,
}

/// When an invocation began, and in which stream.
pub type InvocationKey = (Timestamp, String);

#[derive(Default)]
pub struct Evidence {
    pub letters: Vec<LetterEvidence>,
    /// The times for which every stream was read, so that every invocation that began is known.
    pub surveyed: Vec<Span>,
    pub starts: BTreeMap<InvocationKey, Progress>,
    pub failures: BTreeMap<InvocationKey, FailedInvocation>,
    pub has_errors: bool,
    /// Kept by time, so that an error that is read twice counts once.
    error_times: BTreeMap<String, BTreeSet<Timestamp>>,
}

impl Evidence {
    pub fn new(letters: usize) -> Self {
        Self {
            letters: (0..letters).map(|_| LetterEvidence::default()).collect(),
            ..Self::default()
        }
    }

    pub fn has_surveyed(&self, span: Span) -> bool {
        self.surveyed.iter().any(|surveyed| surveyed.covers(span))
    }

    pub fn starts_in(&self, span: Span) -> impl Iterator<Item = Progress> {
        begun_in(&self.starts, span).map(|(_, progress)| *progress)
    }

    pub fn failures_in(
        &self,
        span: Span,
    ) -> impl Iterator<Item = (&InvocationKey, &FailedInvocation)> {
        begun_in(&self.failures, span)
    }

    pub fn note_error(&mut self, event: &ErrorEvent) {
        self.has_errors = true;
        let Some(class) = &event.error.class else { return };
        if self.error_times.len() < MAX_ERROR_TYPES || self.error_times.contains_key(class) {
            self.error_times.entry(class.clone()).or_default().insert(event.at);
        }
    }

    pub fn error_types(&self) -> BTreeMap<String, u64> {
        self.error_times.iter().map(|(class, times)| (class.clone(), times.len() as u64)).collect()
    }
}

fn begun_in<T>(
    invocations: &BTreeMap<InvocationKey, T>,
    span: Span,
) -> impl Iterator<Item = (&InvocationKey, &T)> {
    invocations.range((span.from, String::new())..).take_while(move |((at, _), _)| *at <= span.to)
}

impl LetterEvidence {
    /// Keeps the latest attempt, and of two readings of one attempt, the fuller.
    pub fn note_attempt(&mut self, attempt: SeenAttempt) {
        if self.last_attempt.as_ref().is_none_or(|kept| kept.rank() <= attempt.rank()) {
            self.last_attempt = Some(attempt);
        }
    }

    pub fn note_payload_error(&mut self, event: &ErrorEvent) {
        if self.payload_error.as_ref().is_none_or(|(at, _)| *at < event.at) {
            self.payload_error = Some((event.at, event.error.clone()));
        }
    }
}

impl SeenAttempt {
    fn rank(&self) -> (Timestamp, Sighting, u8) {
        let fullness = match self.outcome {
            Outcome::Unfinished => 0,
            Outcome::NoError => 1,
            Outcome::Failed(..) => 2,
        };
        (self.at, self.sighting, fullness)
    }
}
