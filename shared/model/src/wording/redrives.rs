//! What people did with an incident's letters, and what came of it.

use super::IncidentView;
use crate::{
    Safe,
    document::{Block, Line},
    human,
    ledger::{Handling, JobEnding},
    wording::safe::safe,
};

impl IncidentView<'_> {
    pub(super) fn handling(&self, handling: &Handling) -> Block {
        let letters = human::count(handling.letters, "letter");
        let what = match &handling.redriven_to {
            Some(destination) => safe!("{} redriven to {}", letters, Safe::identity(destination)),
            None => safe!("{} discarded", letters),
        };
        let line = Line::default().strong(what).text(" by ").code(Safe::identity(&handling.by));
        let mut line = line.text(safe!(" at {}.", human::time(handling.at)));
        let Some(job) = handling.job.and_then(|id| self.ledger.counts.jobs.get(&id)) else {
            return Block::Paragraph(line);
        };
        line = match job.end.map(|end| end.how) {
            Some(JobEnding::Passed | JobEnding::Done) => line,
            Some(JobEnding::CameBack) => line.text(" It stopped, because letters came back."),
            Some(JobEnding::ErrorsLogged) => {
                line.text(" It stopped, because the consumer logged errors for them.")
            }
            Some(JobEnding::Inconclusive) => {
                line.text(" It stopped, because nothing showed that they were processed.")
            }
            Some(JobEnding::Cancelled | JobEnding::Replaced) => {
                line.text(" The rest of it was cancelled.")
            }
            None => {
                let (queue, bucket) = (&self.ledger.counts.queue_arn, self.renderer.shown_bucket());
                let command = safe!("dlo jobs --queue {} --bucket {}", queue, bucket);
                line.text(" It is paused, and ").code(command).text(" lists it.")
            }
        };
        if let Some(at) = job.outcome_at().filter(|_| !job.is_concluded) {
            line = line.text(safe!(
                " They can fail again until {}, and the outcome follows then.",
                human::time(at)
            ));
        }
        Block::Paragraph(line)
    }
}

/// `260 processed as far as we can see, 10 came back with a new error`
pub(super) fn outcome(handling: &Handling) -> Block {
    let returns = handling.returns;
    let parts = [
        (handling.letters.saturating_sub(returns.total()), "processed as far as we can see"),
        (returns.same_error, "came back with the same error"),
        (returns.new_error, "came back with a new error"),
        (returns.cause_not_known + returns.awaited, "came back, cause not known"),
    ];
    let parts = parts.into_iter().filter(|(count, _)| *count > 0);
    let parts = parts.map(|(count, what)| safe!("{} {}", human::number(count), what));
    let all = parts.reduce(|all, next| safe!("{}, {}", all, next)).unwrap_or_default();
    let of = safe!("The redrive of {}: ", human::count(handling.letters, "letter"));
    Block::Paragraph(Line::new(of).strong(safe!("{}.", all)))
}
