//! What the doctor found, in words.

use dlo_operations::doctor::{Checkup, Problem};

/// `stacks` is nothing if they could not be listed.
pub fn watchers(stacks: Option<&[String]>) -> String {
    match stacks {
        None => "not known: listing stacks needs cloudformation:ListStacks".to_owned(),
        Some([]) => "no stack".to_owned(),
        Some(stacks) => stacks.join(", "),
    }
}

pub fn checkup(Checkup { service, confirmed, problems, unverified }: &Checkup) -> String {
    let problem = |Problem { code, problem, fix }: &Problem| {
        format!("{service}: {problem} [{code}]\n  Fix: {fix}")
    };
    let mut lines: Vec<_> = problems.iter().map(problem).collect();
    if problems.is_empty() {
        lines.push(format!("{service}: nothing wrong was found"));
    }
    lines.extend(confirmed.iter().map(|what| format!("  Checked: {what}")));
    lines.extend(unverified.iter().map(|what| format!("  Cannot check: {what}")));
    lines.join("\n")
}
