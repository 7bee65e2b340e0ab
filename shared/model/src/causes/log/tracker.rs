//! Following each thread from message to message, to see which one an error is about.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};

use super::{
    cause::{Scope, are_alike},
    prefix::Level,
    statement::{News, Report, Statement},
    tries::{Blame, Link, Span, Tries, Try},
};
use crate::causes::Role;

/// An error this long after a thread last named a message may be about anything.
const MAX_WORK: SignedDuration = SignedDuration::from_secs(120);
/// An error and the line that says which message failed are at most this far apart.
const MAX_PAIR_GAP: SignedDuration = SignedDuration::from_millis(250);
/// A message that begins this soon after the one before may be running beside it...
const BURST: SignedDuration = SignedDuration::from_millis(2);
/// ...unless it fails just as quickly, which shows that the work really is that fast.
const AT_ONCE: SignedDuration = SignedDuration::from_millis(4);

/// What a thread last did. The numbers are indexes of tries.
#[derive(Clone, Copy)]
enum Step<'a> {
    /// The stretch may begin between an error and the line that names its message.
    Unknown,
    Idle,
    Working(usize, Previous),
    /// It said that the message failed, and has not said why.
    Announced(usize),
    Failed(usize),
    /// It logged an error, and has not said for which message.
    Unclaimed(&'a Report),
}

/// What became of the message before the one in hand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    Ended,
    NotSeenToEnd,
    JustBegun,
}

pub struct Tracker<'a> {
    tries: Tries,
    span: Span,
    began_at: Option<Timestamp>,
    threads: HashMap<&'a str, (Step<'a>, Timestamp)>,
    /// Threads that were seen to work on two messages at once. Position proves nothing in them.
    overlapping: HashSet<&'a str>,
}

impl<'a> Tracker<'a> {
    pub fn new(span: Span) -> Self {
        Self {
            tries: Tries::new(span),
            span,
            began_at: None,
            threads: HashMap::new(),
            overlapping: HashSet::new(),
        }
    }

    pub fn follow(&mut self, statement: &'a Statement) {
        let thread = statement.thread.as_str();
        let first = if self.span == Span::Stream { Step::Unknown } else { Step::Idle };
        let began_at = *self.began_at.get_or_insert(statement.at);
        let (step, since) = self.threads.get(thread).copied().unwrap_or((first, began_at));
        let waited = statement.at.duration_since(since);
        let step = match step {
            Step::Working(..) if waited <= MAX_WORK || self.span == Span::Invocation => step,
            _ if waited <= MAX_PAIR_GAP => step,
            _ => Step::Idle,
        };
        let next = match (statement.ids.as_slice(), &statement.news) {
            ([], News::Error(report)) => self.error_without_id(statement, report, step, waited),
            ([], News::Failure) => return,
            ([], _) if matches!(step, Step::Working(..) | Step::Failed(_)) => return,
            ([], _) => Step::Idle,
            ([id], _) => self.one_message(id, statement, step, waited),
            _ => self.several_messages(statement),
        };
        self.threads.insert(thread, (next, statement.at));
    }

    /// The index of the try that was in hand when the handler threw, if only one can have been.
    pub fn in_hand(&self, thrown: &Report, at: Timestamp) -> Option<usize> {
        let mut in_hand = self.threads.iter().filter_map(|(thread, (step, since))| match *step {
            Step::Working(index, previous) => {
                let is_sure = !self.overlapping.contains(thread)
                    && is_alone(previous, thrown, at.duration_since(*since));
                Some(is_sure.then_some(index))
            }
            Step::Announced(index) => Some(Some(index)),
            _ => None,
        });
        let only = in_hand.next()?;
        only.filter(|_| in_hand.next().is_none())
    }

    pub fn finish(mut self) -> Vec<Try> {
        for attempt in &mut self.tries.all {
            if self.overlapping.contains(attempt.thread.as_str()) {
                attempt.forget_error_by_position();
            }
        }
        self.tries.all
    }

    fn one_message(
        &mut self,
        id: &str,
        statement: &'a Statement,
        step: Step<'a>,
        waited: SignedDuration,
    ) -> Step<'a> {
        let known = self.tries.all.len();
        let index = self.tries.about(id, statement);
        let attempt = &mut self.tries.all[index];
        let is_resumed = index < known && !attempt.has_ended && attempt.thread == statement.thread;
        let is_success = matches!(statement.news, News::Success);
        let previous = match step {
            Step::Working(other, previous) if other == index => previous,
            Step::Working(..) => {
                if (is_resumed && attempt.is_begun) || (is_success && index >= known) {
                    self.overlapping.insert(&statement.thread);
                }
                if waited <= BURST { Previous::JustBegun } else { Previous::NotSeenToEnd }
            }
            Step::Failed(other) if other != index && is_resumed && attempt.is_begun => {
                self.overlapping.insert(&statement.thread);
                Previous::NotSeenToEnd
            }
            _ => Previous::Ended,
        };
        attempt.thread.clone_from(&statement.thread);
        attempt.is_begun = true;
        let is_over = attempt.has_ended && attempt.blame.is_some();
        attempt.has_ended = is_over || !matches!(statement.news, News::Progress);
        match (&statement.news, step) {
            (News::Error(report), _) => {
                attempt.blame(blame(report, Link::Id));
                // After a warning the work may go on, and end in the real error.
                if report.level == Level::Error {
                    Step::Failed(index)
                } else {
                    Step::Working(index, previous)
                }
            }
            (News::Success, _) => {
                attempt.forget_error_by_position();
                Step::Idle
            }
            _ if is_over => Step::Idle,
            (News::Progress, _) => Step::Working(index, previous),
            (News::Failure, Step::Unknown) => Step::Unknown,
            (News::Failure, Step::Unclaimed(report)) => {
                attempt.blame(blame(report, Link::Position));
                Step::Idle
            }
            (News::Failure, _) => Step::Announced(index),
        }
    }

    fn several_messages(&mut self, statement: &Statement) -> Step<'a> {
        let report = match &statement.news {
            News::Error(report) => Some(report),
            _ => None,
        };
        let by_id: HashMap<_, _> =
            report.iter().flat_map(|report| &report.by_id).map(|(id, error)| (id, error)).collect();
        for id in &statement.ids {
            let index = self.tries.about(id, statement);
            let Some(report) = report else { continue };
            let mut blame = blame(report, Link::Id);
            if let Some(&error) = by_id.get(id) {
                blame = Blame { error: error.clone(), role: Role::Own, ..blame };
            } else if report.cause.scope != Scope::EveryRecord {
                blame.role = Role::InBatch;
            }
            self.tries.all[index].blame(blame);
            self.tries.all[index].has_ended = true;
        }
        Step::Idle
    }

    fn error_without_id(
        &mut self,
        statement: &Statement,
        report: &'a Report,
        step: Step<'a>,
        waited: SignedDuration,
    ) -> Step<'a> {
        let index = match step {
            Step::Unknown => return step,
            Step::Idle | Step::Unclaimed(_) => return Step::Unclaimed(report),
            Step::Working(_, previous) if !is_alone(previous, report, waited) => return Step::Idle,
            Step::Working(index, _) | Step::Announced(index) => index,
            Step::Failed(index) => {
                let attempt = &mut self.tries.all[index];
                let error = &report.cause.error;
                if let Some(blame) = attempt.blame.as_mut().filter(|it| are_alike(&it.error, error))
                {
                    if blame.error.class.is_none() && error.class.is_some() {
                        blame.error = error.clone();
                    }
                    return step;
                }
                // With no thread and no invocation to go by, either error may be a neighbour's.
                if statement.thread.is_empty() && self.span == Span::Stream {
                    attempt.forget_error_by_position();
                }
                return Step::Unclaimed(report);
            }
        };
        self.tries.all[index].blame(blame(report, Link::Position));
        self.tries.all[index].has_ended = true;
        Step::Failed(index)
    }
}

/// Whether the message in hand is the only one that an error after `waited` can be about.
fn is_alone(previous: Previous, report: &Report, waited: SignedDuration) -> bool {
    match previous {
        Previous::Ended => true,
        Previous::NotSeenToEnd => !report.is_concurrent,
        Previous::JustBegun => !report.is_concurrent && waited <= AT_ONCE,
    }
}

fn blame(report: &Report, link: Link) -> Blame {
    let role = if report.cause.scope == Scope::Mixed { Role::InBatch } else { Role::Own };
    Blame { error: report.cause.error.clone(), role, link, level: report.level }
}
