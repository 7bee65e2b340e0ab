//! How an incident's words follow its letters.

use std::collections::HashSet;

use crate::{
    Letter,
    causes::{Pattern, Tie},
    ledger::{Consumer, Description, Filing, IncidentBasis, LoggedCause},
};

/// An error that only the time ties to a letter may be another message's, and quote its values.
/// Words that this many separate failures have in common are nobody's values.
const FAILURES_TO_QUOTE: usize = 3;
const VARIES: &str = "‹…›";

impl Description {
    pub(super) fn of(first: &Letter, filing: &Filing, consumer: Option<&Consumer>) -> Self {
        Self {
            source_queue_arn: first.source_queue_arn().and_then(|arn| arn.parse().ok()),
            kind: filing.diagnosis.kind.clone(),
            error: filing.error.clone(),
            target: filing.diagnosis.target.clone(),
            pattern: filing.pattern.clone(),
            split: filing.split.clone(),
            logged: filing.logged.as_ref().map(|logged| LoggedCause {
                basis: filing.basis.clone(),
                class: logged.class.clone(),
                is_quotable: false,
                logged_at: Vec::new(),
            }),
            consumer: consumer.cloned(),
            ..Self::default()
        }
    }

    /// Makes a learned pattern this incident's own.
    pub(super) fn adopt(&mut self, learned: Pattern) {
        self.error = self.error.as_deref().map(|error| learned.apply_to(error));
        if let Some(own) = &mut self.pattern {
            own.pattern = learned;
        }
    }

    /// Takes in what a letter's logged error adds. Returns whether anything changed.
    pub(super) fn add(&mut self, filing: &Filing) -> bool {
        let (Some(cause), Some(logged)) = (&mut self.logged, &filing.logged) else { return false };
        let has_lost_kind = self.kind.take_if(|kind| filing.diagnosis.kind.as_ref() != Some(kind));
        let may_become_quotable = cause.basis == IncidentBasis::LoggedError && !cause.is_quotable;
        let Some(error) = filing.error.as_deref().filter(|_| may_become_quotable) else {
            return has_lost_kind.is_some();
        };
        if logged.tie != Tie::Time {
            let learned = self.pattern.as_ref().map(|own| own.pattern.apply_to(error));
            self.error = Some(learned.unwrap_or_else(|| error.to_owned()));
            cause.is_quotable = true;
        } else if !cause.logged_at.contains(&logged.at) {
            self.error = self.error.as_deref().map(|own| words_in_common(own, error));
            cause.logged_at.push(logged.at);
            cause.is_quotable = cause.logged_at.len() >= FAILURES_TO_QUOTE;
        }
        true
    }
}

/// `text`, less the words that `other` lacks.
fn words_in_common(text: &str, other: &str) -> String {
    let others: HashSet<_> = other.split_whitespace().collect();
    let of_line = |line: &str| {
        let kept = line.split_whitespace().map(|word| others.get(word).copied().unwrap_or(VARIES));
        let mut words: Vec<_> = kept.collect();
        words.dedup_by(|word, before| *word == VARIES && *before == VARIES);
        words.join(" ")
    };
    text.lines().map(of_line).collect::<Vec<_>>().join("\n")
}
