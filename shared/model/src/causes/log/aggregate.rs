//! .NET's `AggregateException`, which holds a block for each error.

use super::{
    cause::{Cause, Scope, logged_error},
    trace,
};
use crate::causes::LoggedError;

/// The wrapper, if the errors inside it differ. None of them is then the cause of the whole.
pub fn mixed_cause(message: &str) -> Option<Cause> {
    let mut errors = blocks(message).filter_map(trace::root_cause).map(|cause| cause.error);
    let first = errors.next()?;
    errors.any(|error| error != first).then(|| Cause {
        error: logged_error(Some("System.AggregateException"), "Several errors occurred"),
        scope: Scope::Mixed,
    })
}

/// Powertools begins each block with the id of the record that failed.
pub fn errors_by_id(message: &str) -> Vec<(String, LoggedError)> {
    let error_of = |block: &str| {
        let (_, rest) = block.lines().next()?.split_once("record: '")?;
        let (id, _) = rest.split_once('\'')?;
        Some((id.to_owned(), trace::root_cause(block)?.error))
    };
    blocks(message).filter_map(error_of).collect()
}

fn blocks(message: &str) -> impl Iterator<Item = &str> {
    let blocks = message.split_once(" ---> ").map_or("", |(_, blocks)| blocks);
    let numbered = blocks.split(" ---> (Inner Exception #");
    numbered
        .map(|block| block.trim_start_matches(|it: char| it.is_ascii_digit() || ") ".contains(it)))
}
