//! The tries at each message, and the best evidence of why each failed.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::{
    cause::Scope,
    prefix::Level,
    report::Report,
    statement::{News, Statement},
};
use crate::causes::{LoggedError, Role};

/// A line about a message this soon after its try ended is still about that try.
const AFTERMATH: SignedDuration = SignedDuration::from_secs(1);

pub struct Try {
    pub id: String,
    pub at: Timestamp,
    pub thread: String,
    /// It was logged by itself, and not only in a list.
    pub is_begun: bool,
    pub has_ended: bool,
    /// The log says so, with or without a reason.
    pub has_failed: bool,
    pub blame: Option<Blame>,
    /// The form of its first line. The next try begins with the same one.
    opening: String,
}

pub struct Blame {
    pub error: LoggedError,
    pub role: Role,
    pub link: Link,
    pub level: Level,
}

impl Blame {
    pub fn of(report: &Report, link: Link) -> Self {
        let role = if report.cause.scope == Scope::Mixed { Role::InBatch } else { Role::Own };
        Self { error: report.cause.error.clone(), role, link, level: report.level }
    }
}

/// What joins an error to a message, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Position,
    Id,
}

impl Try {
    /// Of two that are as good, the first stays, because later errors tend to follow from it.
    pub fn blame(&mut self, blame: Blame) {
        self.has_failed = true;
        let rank = |blame: &Blame| {
            (blame.role == Role::Own, blame.level, blame.link, blame.error.class.is_some())
        };
        if self.blame.as_ref().is_none_or(|earlier| rank(&blame) > rank(earlier)) {
            self.blame = Some(blame);
        }
    }

    pub fn forget_error_by_position(&mut self) {
        self.blame.take_if(|blame| blame.link == Link::Position);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Span {
    /// Lambda delivers a message once in an invocation.
    Invocation,
    #[default]
    Stream,
}

impl Span {
    /// In a container, the lines that name no thread may come from any number of them.
    pub fn may_hide_threads(self, thread: &str) -> bool {
        self == Self::Stream && thread.is_empty()
    }
}

#[derive(Default)]
pub struct Tries {
    pub all: Vec<Try>,
    span: Span,
    latest: HashMap<String, usize>,
}

impl Tries {
    pub fn new(span: Span) -> Self {
        Self { span, ..Self::default() }
    }

    /// The index of the try that `statement` is about, which it may be the first line of.
    pub fn about(&mut self, id: &str, statement: &Statement) -> usize {
        if let Some(&index) = self.latest.get(id) {
            let latest = &mut self.all[index];
            let is_later = statement.at.duration_since(latest.at) >= AFTERMATH;
            let begins_again = latest.opening == statement.form;
            let is_next_try = if latest.has_ended {
                is_later || (begins_again && matches!(statement.news, News::Progress))
            } else {
                is_later && begins_again
            };
            if self.span == Span::Invocation || !is_next_try {
                latest.at = statement.at;
                return index;
            }
        }
        self.latest.insert(id.to_owned(), self.all.len());
        self.all.push(Try {
            id: id.to_owned(),
            at: statement.at,
            thread: statement.thread.clone(),
            is_begun: false,
            has_ended: false,
            has_failed: false,
            blame: None,
            opening: statement.form.clone(),
        });
        self.all.len() - 1
    }
}
