//! What one Lambda invocation did to each message in its batch.

use jiff::Timestamp;

use super::{
    author::Author,
    cause::{Scope, are_alike, cut},
    platform::Crash,
    prefix::Level,
    reading::{Attempt, FailedInvocation, Outcome},
    report::Report,
    statement::{News, Statement},
    tracker::Tracker,
    tries::{Blame, Link, Span, Try},
};
use crate::causes::{LoggedError, Role};

#[derive(Default)]
pub struct Invocation {
    pub started_at: Option<Timestamp>,
    /// The stretch holds its first line, whether or not that is a `START`.
    pub is_seen_from_start: bool,
    pub has_ended: bool,
    pub crash: Option<(Crash, Timestamp)>,
    /// What the runtime reported while it was starting, just before this invocation.
    pub init_errors: Vec<Statement>,
    pub statements: Vec<Statement>,
}

/// Why the invocation failed, and whose fault that was.
struct Failure {
    at: Timestamp,
    error: LoggedError,
    fault: Fault,
}

#[derive(Clone, Copy)]
enum Fault {
    /// A timeout or a lack of memory, which outweighs whatever was logged before it.
    Limit,
    EveryMessage,
    /// The index of the try that threw.
    Message(usize),
    Unknown,
}

impl Invocation {
    /// The attempts are those of every message, wanted or not.
    pub fn read(&self) -> (Vec<Attempt>, Option<FailedInvocation>) {
        let thrown = self.thrown();
        let mut tracker = Tracker::new(Span::Invocation);
        let mut in_hand = None;
        for (index, statement) in self.statements.iter().enumerate() {
            if let Some((_, report)) = thrown.filter(|(thrown_at, _)| *thrown_at == index) {
                in_hand = tracker.in_hand(report, statement.at).filter(|_| self.is_seen_from_start);
                // If it names no message, the batch is judged as a whole below.
                if statement.ids.is_empty() {
                    continue;
                }
            }
            tracker.follow(statement);
        }
        let mut tries = tracker.finish();
        if !self.is_seen_from_start {
            tries.iter_mut().for_each(Try::forget_error_by_position);
        }
        if let (Some((_, report)), [_, .., last]) = (thrown, tries.as_mut_slice()) {
            // The last message may have gone on from a remark to throw, or may have failed with it.
            last.blame.take_if(|blame| {
                is_a_remark(blame) && !are_alike(&blame.error, &report.cause.error)
            });
        }
        let failure = self.failure(&tries, in_hand);
        let failed = failure.as_ref().map(|failure| FailedInvocation {
            started_at: self.started_at,
            failed_at: failure.at,
            error: failure.error.clone(),
            ids: tries.iter().map(|attempt| attempt.id.clone()).collect(),
            culprit: match failure.fault {
                Fault::Message(index) => Some(tries[index].id.clone()),
                _ => None,
            },
        });
        let attempts = tries.into_iter().enumerate().map(|(index, attempt)| {
            let outcome = match (attempt.blame, &failure) {
                (blame, Some(failure)) => failure.outcome(index, blame),
                (Some(blame), None) => Outcome::Failed(blame.role, blame.error),
                (None, None) if self.has_ended => Outcome::NoError,
                (None, None) => Outcome::Unfinished,
            };
            Attempt { id: attempt.id, at: attempt.at, outcome }
        });
        (attempts.collect(), failed)
    }

    /// The runtime's report of what the handler threw, and its index among the statements.
    fn thrown(&self) -> Option<(usize, &Report)> {
        self.statements.iter().enumerate().rev().find_map(|(index, statement)| {
            let News::Error(report) = &statement.news else { return None };
            let is_last = self.has_ended && index + 1 == self.statements.len();
            let is_thrown =
                report.author == Author::Runtime || (report.author == Author::Either && is_last);
            is_thrown.then_some((index, report))
        })
    }

    fn failure(&self, tries: &[Try], in_hand: Option<usize>) -> Option<Failure> {
        if let Some((crash @ (Crash::Timeout | Crash::OutOfMemory), at)) = &self.crash {
            return Some(Failure { at: *at, error: crash.error(), fault: Fault::Limit });
        }
        let Some((index, report)) = self.thrown() else {
            let (crash, at) = self.crash.as_ref()?;
            if let Some(Statement { news: News::Error(report), .. }) = self.init_errors.last() {
                let error = report.cause.error.clone();
                return Some(Failure { at: *at, error, fault: Fault::EveryMessage });
            }
            let is_alone = tries.len() == 1 && self.is_seen_from_start;
            let fault = if is_alone { Fault::Message(0) } else { Fault::Unknown };
            return Some(Failure { at: *at, error: crash.error(), fault });
        };
        let statement = &self.statements[index];
        let error = report.cause.error.clone();
        let fault = match (report.cause.scope, statement.ids.as_slice()) {
            (Scope::EveryRecord, _) => Fault::EveryMessage,
            (Scope::OneRecord, []) => {
                // A handler that has caught one message's error may throw for it at the very end.

                let is_clear =
                    |&index: &usize| !tries[..index].iter().any(|attempt| attempt.has_failed);
                let culprit = rethrown_by(tries, &error)
                    .or_else(|| self.wrapped_by(tries, index, &error))
                    .or(in_hand.filter(is_clear));
                culprit.map_or(Fault::Unknown, Fault::Message)
            }
            (Scope::OneRecord, [id]) => {
                let culprit = tries.iter().position(|attempt| attempt.id == *id);
                culprit.map_or(Fault::Unknown, Fault::Message)
            }
            _ => Fault::Unknown,
        };
        // What the handler logged can hold the chain of causes, which some runtimes leave out.
        let logged = match fault {
            Fault::Message(culprit) => tries[culprit].blame.as_ref().filter(|it| is_in_full(it)),
            _ => None,
        };
        let error = logged.map_or(error, |logged| logged.error.clone());
        Some(Failure { at: statement.at, error, fault })
    }

    /// The last try, if the chain that was logged for it holds what was thrown at `index`.
    fn wrapped_by(&self, tries: &[Try], index: usize, thrown: &LoggedError) -> Option<usize> {
        let logged = self.statements[..index].iter().rev().find_map(|it| match &it.news {
            News::Error(report) => Some(report),
            _ => None,
        })?;
        let is_its_own = tries.last()?.blame.as_ref()?.error == logged.cause.error;
        // The thrown text has lost its line breaks, so only its beginning can be compared.
        (is_its_own && logged.text.contains(cut(&thrown.text, 40))).then(|| tries.len() - 1)
    }
}

/// The first try for which the handler logged this error before throwing it.
fn rethrown_by(tries: &[Try], thrown: &LoggedError) -> Option<usize> {
    let logged_it = |blame: &Blame| blame.role == Role::Own && are_alike(&blame.error, thrown);

    let found = tries.iter().position(|attempt| attempt.blame.as_ref().is_some_and(logged_it));
    // A lone message that logged some remark as an error has still thrown what the runtime says.
    let lone = matches!(tries, [only] if only.blame.as_ref().is_some_and(is_a_remark));
    found.or(lone.then_some(0))
}

/// An error with neither a type nor an id, which the handler may have carried on from.
fn is_a_remark(blame: &Blame) -> bool {
    blame.link == Link::Position && blame.error.class.is_none()
}

fn is_in_full(blame: &Blame) -> bool {
    blame.role == Role::Own && blame.error.class.is_some() && blame.level == Level::Error
}

impl Failure {
    fn outcome(&self, index: usize, logged: Option<Blame>) -> Outcome {
        let is_culprit = matches!(self.fault, Fault::Message(culprit) if culprit == index);
        let stands = |logged: &Blame| logged.role == Role::Own && !is_culprit;
        let role = match (self.fault, logged.filter(stands)) {
            (Fault::Limit, _) | (Fault::EveryMessage, None) => Role::Own,
            (_, Some(logged)) => return Outcome::Failed(Role::Own, logged.error),
            (Fault::Message(_), None) if is_culprit => Role::Own,
            (Fault::Message(_), None) => Role::Bystander,
            (Fault::Unknown, None) => Role::InBatch,
        };
        Outcome::Failed(role, self.error.clone())
    }
}
