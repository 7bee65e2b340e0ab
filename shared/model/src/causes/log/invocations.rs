//! Dividing a Lambda function's stream into invocations.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    author::Author,
    invocation::Invocation,
    platform::{Phase, PlatformLine},
    statement::{News, Statement},
};

/// A line belongs to the invocation whose request id it has, or else to the one that is running.
#[derive(Default)]
pub struct Invocations {
    pub all: Vec<Invocation>,
    by_request_id: HashMap<String, usize>,
    /// Whether the last of `all` has been given a request id.
    is_last_named: bool,
    /// Whether Lambda's own lines are in this log. A function's log level can turn them off.
    has_starts: bool,
}

impl Invocations {
    pub fn add_statement(&mut self, statement: Statement, request_id: Option<&str>) {
        self.find(request_id).statements.push(statement);
    }

    pub fn add_platform_line(&mut self, line: PlatformLine, at: Timestamp) {
        match line.phase {
            Phase::Init => {}
            Phase::Start => self.start(line.request_id.as_deref(), at),
            Phase::Running | Phase::Report => {
                let invocation = self.find(line.request_id.as_deref());
                invocation.has_ended |= line.phase == Phase::Report;
                let earlier = invocation.crash.as_ref().map(|(crash, _)| crash);
                if line.crash.as_ref() > earlier {
                    invocation.crash = line.crash.map(|crash| (crash, at));
                }
            }
        }
    }

    fn start(&mut self, request_id: Option<&str>, at: Timestamp) {
        // A runtime that cannot start says why before the `START` of the invocation that it fails.
        let before = self.all.pop_if(|last| {
            !self.is_last_named
                && !last.has_ended
                && last.statements.iter().all(|it| it.ids.is_empty())
        });
        let mut statements = before.map(|before| before.statements).unwrap_or_default();
        statements.retain(|statement| {
            matches!(&statement.news, News::Error(report) if report.author == Author::Runtime)
        });
        self.has_starts = true;
        self.begin(request_id);
        if let Some(invocation) = self.all.last_mut() {
            invocation.started_at = Some(at);
            invocation.is_seen_from_start = true;
            invocation.init_errors = statements;
        }
    }

    fn find(&mut self, request_id: Option<&str>) -> &mut Invocation {
        if let Some(&index) = request_id.and_then(|id| self.by_request_id.get(id)) {
            return &mut self.all[index];
        }
        let is_running = self.all.last().is_some_and(|last| !last.has_ended);
        match request_id {
            Some(id) if is_running && !self.is_last_named => {
                self.by_request_id.insert(id.to_owned(), self.all.len() - 1);
                self.is_last_named = true;
            }
            // Between a `START` and its `REPORT`, an unknown request id is the application's own.
            Some(_) if is_running && self.has_starts => {}
            None if is_running => {}
            _ => self.begin(request_id),
        }
        let last = self.all.len() - 1;
        &mut self.all[last]
    }

    fn begin(&mut self, request_id: Option<&str>) {
        if let Some(last) = self.all.last_mut() {
            last.has_ended = true;
        }
        if let Some(id) = request_id {
            self.by_request_id.insert(id.to_owned(), self.all.len());
        }
        self.is_last_named = request_id.is_some();
        let is_seen_from_start = !self.all.is_empty();
        self.all.push(Invocation { is_seen_from_start, ..Invocation::default() });
    }
}
