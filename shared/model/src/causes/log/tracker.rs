//! Following each thread from message to message, to see which one an error is about.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::{
    cause::{Scope, are_alike},
    prefix::Level,
    report::Report,
    statement::{News, Statement},
    thread::{Step, Thread},
    tries::{Blame, Link, Span, Tries, Try},
};
use crate::causes::{LoggedError, Role};

/// `sync failed for <id>` is a heading if the thread logs an error this soon after it.
const MAX_HEADING_GAP: SignedDuration = SignedDuration::from_millis(10);

pub struct Tracker<'a> {
    tries: Tries,
    span: Span,
    began_at: Option<Timestamp>,
    threads: HashMap<&'a str, Thread<'a>>,
}

impl<'a> Tracker<'a> {
    pub fn new(span: Span) -> Self {
        Self { tries: Tries::new(span), span, began_at: None, threads: HashMap::new() }
    }

    pub fn follow(&mut self, statement: &'a Statement) {
        let began_at = *self.began_at.get_or_insert(statement.at);
        let first = if self.span == Span::Stream { Step::Unknown } else { Step::Idle };
        let known = self.threads.get(statement.thread.as_str()).copied();
        let mut thread = known.unwrap_or(Thread::new(first, began_at));
        thread.step = match (statement.ids.as_slice(), &statement.news) {
            ([], News::Error(report)) => self.error_without_id(statement, report, &thread),
            ([], News::Failure) => return,
            ([], News::Progress) if matches!(thread.step, Step::Working(..) | Step::Failed(_)) => {
                return;
            }
            ([], _) => Step::Idle,
            ([id], _) => self.one_message(id, statement, &mut thread),
            _ => {
                self.several_messages(statement);
                Step::Idle
            }
        };
        thread.since = statement.at;
        self.threads.insert(&statement.thread, thread);
    }

    /// The index of the try that was in hand when the handler threw, if only one can have been.
    pub fn in_hand(&self, thrown: &Report, at: Timestamp) -> Option<usize> {
        let mut busy = self
            .threads
            .values()
            .filter(|it| matches!(it.step, Step::Working(..) | Step::Announced(_)));
        let (Some(only), None) = (busy.next(), busy.next()) else { return None };
        match only.step {
            Step::Working(_, previous)
                if only.overlaps
                    || !previous.is_ruled_out(thrown, at.duration_since(only.since)) =>
            {
                None
            }
            _ => only.last_try,
        }
    }

    pub fn finish(mut self) -> Vec<Try> {
        for attempt in &mut self.tries.all {
            let Some(thread) = self.threads.get(attempt.thread.as_str()) else { continue };
            // Where the end of each message is logged, one that has no end was still running.
            let ran_on = thread.logs_success && thread.left_one_open;
            if thread.overlaps || (ran_on && self.span.may_hide_threads(&attempt.thread)) {
                attempt.forget_error_by_position();
            }
        }
        self.tries.all
    }

    fn one_message(
        &mut self,
        id: &str,
        statement: &Statement,
        thread: &mut Thread<'a>,
    ) -> Step<'a> {
        let step = thread.step_at(statement.at);
        let index = self.tries.about(id, statement);
        let attempt = &mut self.tries.all[index];
        let is_success = matches!(statement.news, News::Success);
        let is_resumed =
            attempt.is_begun && !attempt.has_ended && attempt.thread == statement.thread;
        let ends_unseen_work = is_success && !attempt.is_begun && matches!(step, Step::Working(..));
        thread.overlaps |= thread.last_try != Some(index) && (is_resumed || ends_unseen_work);
        thread.logs_success |= is_success;
        let previous = thread.turn_to(index, statement.at);

        let is_over = attempt.has_ended && attempt.blame.is_some();
        attempt.thread.clone_from(&statement.thread);
        attempt.is_begun = true;
        attempt.has_failed |= matches!(statement.news, News::Failure);
        attempt.has_ended = is_over || !matches!(statement.news, News::Progress);
        match (&statement.news, step) {
            (News::Error(report), _) => {
                attempt.blame(Blame::of(report, Link::Id));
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
                attempt.blame(Blame::of(report, Link::Position));
                Step::Claimed(index, statement.at.duration_since(thread.since))
            }
            (News::Failure, _) => Step::Announced(index),
        }
    }

    fn several_messages(&mut self, statement: &Statement) {
        let report = match &statement.news {
            News::Error(report) => Some(report),
            _ => None,
        };
        let by_id: HashMap<_, _> =
            report.iter().flat_map(|report| &report.by_id).map(|(id, error)| (id, error)).collect();
        for id in &statement.ids {
            let index = self.tries.about(id, statement);
            let Some(report) = report else { continue };
            let mut blame = Blame::of(report, Link::Id);
            if let Some(&error) = by_id.get(id) {
                blame = Blame { error: error.clone(), role: Role::Own, ..blame };
            } else if report.cause.scope != Scope::EveryRecord {
                blame.role = Role::InBatch;
            }
            self.tries.all[index].blame(blame);
            self.tries.all[index].has_ended = true;
        }
    }

    fn error_without_id(
        &mut self,
        statement: &Statement,
        report: &'a Report,
        thread: &Thread<'a>,
    ) -> Step<'a> {
        let waited = statement.at.duration_since(thread.since);
        match thread.step_at(statement.at) {
            Step::Unknown => Step::Unknown,
            // This error is nearer to the message's line than the one that it was given.
            Step::Claimed(index, gap) if waited < gap => {
                self.tries.all[index].forget_error_by_position();
                Step::Unknown
            }
            Step::Idle | Step::Unclaimed(_) | Step::Claimed(..) => Step::Unclaimed(report),
            Step::Working(_, previous) if !previous.is_ruled_out(report, waited) => Step::Unknown,
            Step::Working(index, _) | Step::Announced(index) => {
                self.tries.all[index].blame(Blame::of(report, Link::Position));
                self.tries.all[index].has_ended = true;
                Step::Failed(index)
            }
            Step::Failed(index) => self.second_error(index, statement, &report.cause.error, waited),
        }
    }

    fn second_error(
        &mut self,
        index: usize,
        statement: &Statement,
        error: &LoggedError,
        waited: SignedDuration,
    ) -> Step<'a> {
        let attempt = &mut self.tries.all[index];
        let is_the_same = |first: &LoggedError| {
            let is_a_heading = first.class.is_none() && first.text.ends_with(" failed");
            are_alike(first, error) || (is_a_heading && waited <= MAX_HEADING_GAP)
        };
        if let Some(blame) = attempt.blame.as_mut().filter(|blame| is_the_same(&blame.error)) {
            if blame.error.class.is_none() && error.class.is_some() {
                blame.error = error.clone();
            }
            return Step::Failed(index);
        }
        // Either of the two may be a neighbour's.
        if self.span.may_hide_threads(&statement.thread) {
            attempt.forget_error_by_position();
        }
        Step::Unknown
    }
}
