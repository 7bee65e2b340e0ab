//! Possible causes, each with the evidence for it.

use super::Case;
use crate::{
    Safe,
    diagnosis::{Basis, Clue, Form},
    document::Line,
    evidence::Presence,
    human,
    ledger::Source,
    safe::safe,
};

impl Case<'_> {
    pub(super) fn hints(&self) -> Vec<Line> {
        if !matches!(self.incident.basis, Basis::Error | Basis::Shape { .. }) {
            return Vec::new();
        }
        let source = self.research().and_then(|it| it.source);
        let mut clues = self.incident.evidence.clues.clone();
        let logged = self.research().and_then(|it| Clue::in_error(it.logged_error.as_deref()?));
        let mut hints: Vec<_> =
            logged.map(|clue| explain(clue, &"the consumer's log".into())).into_iter().collect();
        clues.retain(|clue, _| Some(*clue) != logged);
        hints.extend(clues.iter().map(|(clue, count)| explain(*clue, &self.share(*count))));
        if hints.is_empty() && self.looks_healthy() {
            hints.push(short_visibility(source));
        }
        hints.extend(source.into_iter().flat_map(|source| self.of_settings(source)));
        hints
            .into_iter()
            .map(|(guess, evidence)| Line::default().strong(guess).text(safe!(" {}", evidence)))
            .collect()
    }

    fn looks_healthy(&self) -> bool {
        let (incident, fields) = (self.incident, &self.incident.evidence.fields);
        incident.source_queue_arn.is_some()
            && incident.error.is_none()
            && self.lacking().is_empty()
            && self.research().is_none_or(|it| it.logged_error.is_none())
            && incident.evidence.only_form() == Some(Form::Json)
            && fields
                .keys()
                .all(|(path, parent, _)| fields.presence(path, parent) != Presence::Null)
    }

    fn of_settings(&self, source: Source) -> impl Iterator<Item = (&'static str, Safe)> {
        let one_attempt = (source.max_receive_count == Some(1)).then(|| {
            (
                "One hiccup may have been enough.",
                "The source queue's maxReceiveCount is 1, so nothing is ever tried twice.".into(),
            )
        });
        let counts = &self.ledger.counts;
        // A FIFO letter's clock starts again when it is dead-lettered.
        let expires_early =
            counts.retention <= source.retention && !counts.queue_arn.name().is_fifo();
        let retention = expires_early.then(|| {
            let evidence = safe!(
                "The dead-letter queue keeps them for {} and the source for {}, both counted from \
                 the first send.",
                human::duration(counts.retention),
                human::duration(source.retention)
            );
            ("Letters may expire soon after they arrive.", evidence)
        });
        one_attempt.into_iter().chain(retention)
    }
}

fn short_visibility(source: Option<Source>) -> (&'static str, Safe) {
    let timeout = match source {
        Some(source) => safe!(" ({})", human::duration(source.visibility_timeout)),
        None => Safe::default(),
    };
    let evidence = safe!(
        "They are valid JSON and carry no error, as happens when the consumer needs longer than the source queue's visibility timeout{}. Check before you redrive.",
        timeout
    );
    ("These may already have been processed.", evidence)
}

fn explain(clue: Clue, place: &Safe) -> (&'static str, Safe) {
    match clue {
        Clue::Throttled => (
            "This may be throttling.",
            safe!("A rate limit is named in {}. If so, a slow redrive is all they need.", place),
        ),
        Clue::ReceiptExpired => (
            "These may already have been processed.",
            safe!(
                "An expired receipt handle is named in {}, so the visibility timeout may be shorter than the consumer needs.",
                place
            ),
        ),
        Clue::S3TestEvent => (
            "This may be harmless.",
            safe!(
                "S3's test event, which has no Records, is in {}. S3 sends it when notifications are set up.",
                place
            ),
        ),
        Clue::PayloadInStream => (
            "The data may expire before these letters do.",
            safe!(
                "There is only a position in a stream in {}, and streams keep records for 24 hours by default.",
                place
            ),
        ),
        Clue::PayloadInS3 => (
            "The data may expire before these letters do.",
            safe!(
                "There is only a pointer to S3 in {}. The archive does not copy that object, so check its bucket's lifecycle.",
                place
            ),
        ),
        Clue::BehindInGroup => (
            "Some may be healthy.",
            safe!(
                "An earlier letter of the same FIFO group came before {}, and a failure takes the rest of its batch with it.",
                place
            ),
        ),
    }
}
