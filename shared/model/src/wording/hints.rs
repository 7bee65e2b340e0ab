//! Possible causes, each with the evidence for it.

use super::IncidentView;
use crate::{
    Safe, diagnosis::Clue, document::Line, human, ledger::SourceSettings, wording::safe::safe,
};

impl IncidentView<'_> {
    pub(super) fn hints(&self) -> Vec<Line> {
        if !self.incident.basis.may_blame_payload() {
            return Vec::new();
        }
        let source = self.research().and_then(|it| it.source);
        let mut clues = self.evidence.clues.clone();
        let logged = self
            .description
            .logged
            .as_ref()
            .and(self.error())
            .or(self.researched_error())
            .and_then(Clue::in_error);
        let log = Safe::from("the consumer's log");
        let log_mentions = Safe::from("The consumer's log mentions");
        let mut hints: Vec<_> =
            logged.map(|clue| explain(clue, &log, &log_mentions)).into_iter().collect();
        clues.retain(|clue, _| Some(*clue) != logged);
        for (clue, count) in clues {
            hints.push(explain(clue, &self.share(count), &self.errors_mention(count)));
        }
        hints.extend(source.into_iter().flat_map(|source| self.of_settings(source)));
        hints
            .into_iter()
            .map(|(guess, evidence)| Line::default().strong(guess).text(safe!(" {}", evidence)))
            .collect()
    }

    /// The start of a sentence about `count` of the letters' errors.
    fn errors_mention(&self, count: u64) -> Safe {
        match self.evidence.letters() {
            1 => "The error mentions".into(),
            2 if count >= 2 => "Both errors mention".into(),
            all if count >= all => safe!("All {} errors mention", human::number(all)),
            all => {
                let verb = if count == 1 { "mentions" } else { "mention" };
                safe!("{} of {} errors {}", human::number(count), human::number(all), verb)
            }
        }
    }

    fn of_settings(&self, source: SourceSettings) -> impl Iterator<Item = (&'static str, Safe)> {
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

/// `place` is where the clue was found, such as "all 5", and `mentions` starts a sentence about it.
fn explain(clue: Clue, place: &Safe, mentions: &Safe) -> (&'static str, Safe) {
    match clue {
        Clue::Throttled => (
            "This may be throttling.",
            safe!(
                "{} a rate limit. If that is the cause, a slow redrive is all they need.",
                mentions
            ),
        ),
        Clue::ReceiptExpired => (
            "These may already have been processed.",
            safe!(
                "{} an expired receipt handle, so the visibility timeout may be shorter than the consumer needs.",
                mentions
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
