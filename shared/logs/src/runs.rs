//! Groups things that are close in time, so that one call can serve them all.

use jiff::SignedDuration;

use crate::span::{Span, after};

pub struct Run<T> {
    /// Covers the span of every member.
    pub span: Span,
    pub members: Vec<T>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// How much later than the one before it a member may begin.
    pub gap: SignedDuration,
    /// How much later than the first a member may begin.
    pub spread: SignedDuration,
    pub members: usize,
}

/// The runs are newest first.
pub fn runs<T>(items: impl IntoIterator<Item = (Span, T)>, limits: Limits) -> Vec<Run<T>> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_key(|(span, _)| *span);
    let mut runs: Vec<Run<T>> = Vec::new();
    let mut previous = None;
    for (span, item) in items {
        let is_close = previous.is_some_and(|from| span.from <= after(from, limits.gap));
        let has_room = |run: &Run<T>| {
            run.members.len() < limits.members && span.from <= after(run.span.from, limits.spread)
        };
        match runs.last_mut() {
            Some(run) if is_close && has_room(run) => {
                run.span = run.span.joined(span);
                run.members.push(item);
            }
            _ => runs.push(Run { span, members: vec![item] }),
        }
        previous = Some(span.from);
    }
    runs.reverse();
    runs
}
