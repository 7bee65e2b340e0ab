//! Dividing a stretch of a stream into Lambda invocations, or reading it as a container's.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::{
    entry::Entry,
    ids,
    invocation::Invocation,
    joining,
    platform::{Phase, PlatformLine},
    reading::{Attempt, ErrorEvent, LogEvent, Outcome, Reading},
    statement::{Author, News, Statement},
    tracker::Tracker,
    tries::Span,
};

/// Reads consecutive `events` of one stream. The `wanted` ids are matched as whole tokens, which
/// are runs of ASCII letters, digits, `-` and `_`.
///
/// Each wanted id is taken for a message of its own. To look for ids from payloads, read the
/// events again with those, and use only `Reading::errors`.
#[expect(clippy::implicit_hasher, reason = "every caller has the default hasher")]
pub fn read_stream(events: &[LogEvent], wanted: &HashSet<&str>) -> Reading {
    let entries = joining::entries(events);
    let ids = ids::message_ids(&entries, wanted);
    let mut reading = Reading::default();
    let mut invocations = Invocations::default();
    let mut lines = Vec::new();
    for (entry, ids) in entries.iter().zip(ids) {
        let line = PlatformLine::of(entry)
            .map_or_else(|| Line::Consumer(Statement::of(entry, ids)), Line::Platform);
        if let Line::Consumer(Statement { at, ids, news: News::Error(report), .. }) = &line {
            let ids = ids.iter().filter(|id| wanted.contains(id.as_str())).cloned().collect();
            reading.errors.push(ErrorEvent { at: *at, error: report.cause.error.clone(), ids });
        }
        lines.push(line);
    }

    if entries.iter().zip(&lines).any(|(entry, line)| is_lambdas(entry, line)) {
        for (entry, line) in entries.iter().zip(lines) {
            invocations.add(entry, line);
        }
        for invocation in &invocations.all {
            let (attempts, failed) = invocation.read();
            reading.attempts.extend(attempts);
            reading.failed_invocations.extend(failed);
            let crash = invocation.crash.iter();
            reading.errors.extend(crash.map(|(crash, at)| ErrorEvent {
                at: *at,
                error: crash.error(),
                ids: Vec::new(),
            }));
        }
    } else {
        reading.attempts = container_attempts(&lines);
    }
    reading.attempts.retain(|attempt| wanted.contains(attempt.id.as_str()));
    reading.attempts.sort_by_key(|attempt| attempt.at);
    reading.failed_invocations.sort_by_key(|invocation| invocation.failed_at);
    reading.errors.sort_by_key(|error| error.at);
    reading
}

enum Line {
    Platform(PlatformLine),
    Consumer(Statement),
}

fn is_lambdas(entry: &Entry, line: &Line) -> bool {
    match line {
        Line::Platform(_) => true,
        Line::Consumer(Statement { news: News::Error(report), .. })
            if report.author == Author::Runtime =>
        {
            true
        }
        Line::Consumer(_) => entry.prefix.request_id.is_some(),
    }
}

fn container_attempts(lines: &[Line]) -> Vec<Attempt> {
    let mut tracker = Tracker::new(Span::Stream);
    for line in lines {
        if let Line::Consumer(statement) = line {
            tracker.follow(statement);
        }
    }
    let attempts = tracker.finish().into_iter().map(|attempt| {
        let failed = attempt.blame.map(|blame| Outcome::Failed(blame.role, blame.error));
        Attempt { id: attempt.id, at: attempt.at, outcome: failed.unwrap_or(Outcome::NoError) }
    });
    attempts.collect()
}

/// A line belongs to the invocation whose request id it has, or else to the one that is running.
#[derive(Default)]
struct Invocations {
    all: Vec<Invocation>,
    by_request_id: HashMap<String, usize>,
    /// Whether the last of `all` has been given a request id.
    is_last_named: bool,
    /// Whether Lambda's own lines are in this log. A function's log level can turn them off.
    has_starts: bool,
}

impl Invocations {
    fn add(&mut self, entry: &Entry, line: Line) {
        match line {
            Line::Consumer(statement) => {
                let invocation = self.find(entry.prefix.request_id.as_deref());
                invocation.statements.push(statement);
            }
            Line::Platform(line) => self.add_platform_line(line, entry.at),
        }
    }

    fn add_platform_line(&mut self, line: PlatformLine, at: Timestamp) {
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
        // A runtime that fails to start says why before the `START` of the invocation that it fails.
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
        if let Some(last) = self.all.last_mut().filter(|_| !self.has_starts) {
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
