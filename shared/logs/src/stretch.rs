//! The events that have been fetched of one stream, and what they say.

use std::collections::HashSet;

use dlo_model::causes::log::{Attempt, ErrorEvent, LogEvent, Outcome, Reading, read_stream};
use jiff::{SignedDuration, Timestamp};

use crate::{
    evidence::{Evidence, SeenAttempt, Sighting},
    invocations::{Invocations, without_healthy},
    span::{Span, after},
    targets::{LetterIndex, Targets},
};

/// What a read is for.
pub struct Focus {
    pub span: Span,
    /// How much is read on each side of the span, so that no trace is cut short.
    pub margin: SignedDuration,
    /// The letters whose attempts must be followed to their end.
    pub sought: HashSet<LetterIndex>,
    /// How long after its id an attempt's error can come.
    pub patience: SignedDuration,
}

pub struct Stretch {
    events: Vec<LogEvent>,
    relevant: Vec<LogEvent>,
    read_to: Timestamp,
    reading: Reading,
    invocations: Invocations,
}

impl Stretch {
    /// `events` are all that the stream holds from some time up to `read_to`.
    pub fn new(events: Vec<LogEvent>, read_to: Timestamp, targets: &Targets<'_>) -> Self {
        let relevant = without_healthy(&events, |text| targets.may_concern(text));
        let mut reading = read_stream(&relevant, &targets.message_ids);
        if !targets.job_ids.is_empty() {
            reading.attempts.extend(read_stream(&relevant, &targets.job_ids).attempts);
        }
        Self { invocations: Invocations::of(&events), events, relevant, read_to, reading }
    }

    /// `more` are the stream's events in `span`, which is just before or just after this stretch.
    pub fn extended(self, more: Vec<LogEvent>, span: Span, targets: &Targets<'_>) -> Self {
        let read_to = self.read_to.max(span.to);
        if more.is_empty() {
            return Self { read_to, ..self };
        }
        let (mut events, later) =
            if span.to > self.read_to { (self.events, more) } else { (more, self.events) };
        events.extend(later);
        Self::new(events, read_to, targets)
    }

    pub fn ends_inside_invocation(&self, focus: &Focus) -> bool {
        self.invocations.running_since().is_some_and(|start| focus.span.holds(start))
    }

    pub fn ends_inside_attempt(&self, focus: &Focus, targets: &Targets<'_>) -> bool {
        self.sought_attempts(focus, targets).any(|attempt| self.may_go_on(attempt, focus))
    }

    /// Which letter of a batch threw can be told only from the start of its invocation.
    pub fn begins_inside_attempt(&self, focus: &Focus, targets: &Targets<'_>) -> bool {
        let Some(first_end) = self.invocations.first_end else { return false };
        let first_start = self.invocations.starts.first().map(|(at, _)| *at);
        self.sought_attempts(focus, targets).any(|attempt| {
            attempt.at <= first_end && first_start.is_none_or(|start| attempt.at < start)
        })
    }

    fn sought_attempts(
        &self,
        focus: &Focus,
        targets: &Targets<'_>,
    ) -> impl Iterator<Item = &Attempt> {
        self.reading.attempts.iter().filter(move |attempt| {
            attempt.at >= focus.span.from
                && targets.with_id(&attempt.id).any(|target| focus.sought.contains(&target.index))
        })
    }

    /// Whether the rest of the stream could change the attempt's outcome.
    fn may_go_on(&self, attempt: &Attempt, focus: &Focus) -> bool {
        let has_ended = self.invocations.last_end.is_some_and(|end| end >= attempt.at);
        match attempt.outcome {
            Outcome::Unfinished => true,
            Outcome::NoError => !has_ended && self.read_to < after(attempt.at, focus.patience),
            Outcome::Failed(..) => !has_ended && self.read_to < after(attempt.at, focus.margin),
        }
    }

    /// The whole log has been read, as far as it goes.
    pub fn reach_the_end(&mut self) {
        self.read_to = Timestamp::MAX;
    }

    pub fn record(self, stream: &str, focus: &Focus, targets: &Targets<'_>, into: &mut Evidence) {
        self.record_attempts(focus, targets, into);
        self.record_errors(focus, targets, into);
        for (start, progress) in self.invocations.starts {
            let kept = into.starts.entry((start, stream.to_owned())).or_insert(progress);
            *kept = progress.max(*kept);
        }
        for failure in self.reading.failed_invocations {
            if let Some(start) = failure.started_at {
                into.failures.insert((start, stream.to_owned()), failure);
            }
        }
    }

    fn record_attempts(&self, focus: &Focus, targets: &Targets<'_>, into: &mut Evidence) {
        for attempt in self.reading.attempts.iter().filter(|it| it.at >= focus.span.from) {
            let at = attempt.at;
            for target in targets.with_id(&attempt.id).filter(|it| it.windows.whole.holds(at)) {
                let outcome = match &attempt.outcome {
                    _ if self.may_go_on(attempt, focus) => Outcome::Unfinished,
                    Outcome::Failed(role, error) => Outcome::Failed(*role, error.clone()),
                    Outcome::NoError | Outcome::Unfinished => Outcome::NoError,
                };
                let is_sought = focus.sought.contains(&target.index);
                let sighting = if is_sought { Sighting::Sought } else { Sighting::InPassing };
                into.letters[target.index].note_attempt(SeenAttempt { at, outcome, sighting });
            }
        }
    }

    fn record_errors(&self, focus: &Focus, targets: &Targets<'_>, into: &mut Evidence) {
        // An error at either edge may have lost a part of its trace.
        let inner = focus.span.widened(focus.margin / 2, focus.margin / 2);
        let is_whole = |event: &&ErrorEvent| {
            event.at >= inner.from
                && (event.at <= inner.to || after(event.at, focus.margin) <= self.read_to)
        };
        self.reading.errors.iter().filter(is_whole).for_each(|event| into.note_error(event));
        if self.reading.errors.is_empty() || targets.payload_ids.is_empty() {
            return;
        }
        for event in
            read_stream(&self.relevant, &targets.payload_ids).errors.iter().filter(is_whole)
        {
            let owners = event.ids.iter().flat_map(|id| targets.with_id(id));
            let owners: HashSet<_> = owners.map(|target| target.index).collect();
            // An error that names several letters has printed its whole batch.
            if let [index] = Vec::from_iter(owners)[..]
                && targets.all[index].windows.whole.holds(event.at)
            {
                into.letters[index].note_payload_error(event);
            }
        }
    }
}
