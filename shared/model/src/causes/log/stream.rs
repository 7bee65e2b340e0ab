//! Reading a stretch of a stream, as a Lambda function's or as a container's.

use std::collections::HashSet;

use super::{
    author::Author,
    entry::Entry,
    ids,
    invocations::Invocations,
    joining,
    platform::PlatformLine,
    reading::{Attempt, ErrorEvent, LogEvent, Outcome, Reading},
    statement::{News, Statement},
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
    let platform_lines: Vec<_> = entries.iter().map(PlatformLine::of).collect();
    let in_platform_lines = platform_lines.iter().flatten().map(|line| &line.request_id);
    let in_prefixes = entries.iter().map(|entry| &entry.prefix.request_id);
    let request_ids: HashSet<&str> =
        in_platform_lines.chain(in_prefixes).filter_map(Option::as_deref).collect();
    let ids = ids::message_ids(&entries, wanted, &request_ids);
    let statements: Vec<_> =
        entries.iter().zip(ids).map(|(entry, ids)| Statement::of(entry, ids)).collect();

    let is_lambdas = !request_ids.is_empty() || statements.iter().any(is_from_lambdas_runtime);
    let mut reading = if is_lambdas {
        read_function(&entries, platform_lines, statements)
    } else {
        read_container(&statements)
    };
    reading.attempts.retain(|attempt| wanted.contains(attempt.id.as_str()));
    for error in &mut reading.errors {
        error.ids.retain(|id| wanted.contains(id.as_str()));
    }
    reading.attempts.sort_by_key(|attempt| attempt.at);
    reading.failed_invocations.sort_by_key(|invocation| invocation.failed_at);
    reading.errors.sort_by_key(|error| error.at);
    reading
}

fn is_from_lambdas_runtime(statement: &Statement) -> bool {
    matches!(&statement.news, News::Error(report) if report.author == Author::Runtime)
}

/// There is a platform line, or none, and a statement for each entry.
fn read_function(
    entries: &[Entry],
    platform_lines: Vec<Option<PlatformLine>>,
    statements: Vec<Statement>,
) -> Reading {
    let mut reading = Reading::default();
    let mut invocations = Invocations::default();
    for ((entry, platform_line), statement) in entries.iter().zip(platform_lines).zip(statements) {
        if let Some(line) = platform_line {
            invocations.add_platform_line(line, entry.at);
        } else {
            reading.errors.extend(error_in(&statement));
            invocations.add_statement(statement, entry.prefix.request_id.as_deref());
        }
    }
    for invocation in &invocations.all {
        let (attempts, failed) = invocation.read();
        reading.attempts.extend(attempts);
        reading.failed_invocations.extend(failed);
        if let Some((crash, at)) = &invocation.crash {
            reading.errors.push(ErrorEvent { at: *at, error: crash.error(), ids: Vec::new() });
        }
    }
    reading
}

fn read_container(statements: &[Statement]) -> Reading {
    let mut tracker = Tracker::new(Span::Stream);
    for statement in statements {
        tracker.follow(statement);
    }
    let attempts = tracker.finish().into_iter().map(|attempt| {
        let failed = attempt.blame.map(|blame| Outcome::Failed(blame.role, blame.error));
        Attempt { id: attempt.id, at: attempt.at, outcome: failed.unwrap_or(Outcome::NoError) }
    });
    let errors = statements.iter().filter_map(error_in).collect();
    Reading { attempts: attempts.collect(), failed_invocations: Vec::new(), errors }
}

fn error_in(statement: &Statement) -> Option<ErrorEvent> {
    let News::Error(report) = &statement.news else { return None };
    Some(ErrorEvent {
        at: statement.at,
        error: report.cause.error.clone(),
        ids: statement.ids.clone(),
    })
}
