use clap::Args;
use dlo_model::{QueueRef, human};
use dlo_operations::doctor::{self, Checkup, Finding, Problem};
use dlo_runtime::Settings;

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    output,
};

/// Audit queues and their tags, and check a stack's tracker, chat and pager. It posts nothing
///
/// The stack is the one that uses --bucket. With no queue and no bucket, it is every stack in the
/// Region. To try settings before you deploy them, export DLO_TRACKER, DLO_CHAT or DLO_PAGER_KEY
/// with the variables that go with it.
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo doctor\n  dlo doctor orders --json")]
#[expect(clippy::doc_markdown, reason = "it is help text, where backticks would show")]
pub struct Doctor {
    /// A source queue or a dead-letter queue [default: every queue in the Region]
    #[arg(value_parser = expect::<QueueRef>)]
    queue: Option<QueueRef>,
}

impl Doctor {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, self.queue.as_ref()).await?;
        let (queue, local) = (self.queue.as_ref(), Settings::from_env());
        let examination =
            doctor::examine(&context.aws, queue, context.bucket(), local, &context.deadline)
                .await?;
        if context.json {
            output::json(&examination)?;
        } else {
            for Finding { queue, code, problem, fix } in &examination.findings {
                output::print(&format!("{queue}: {problem} [{code}]\n  Fix: {fix}"))?;
            }
            for checkup in &examination.services {
                output::print(&describe(checkup))?;
            }
        }
        for why in &examination.not_checked {
            output::say(&format!("warning: not checked: {why}"));
        }
        let problems = examination.problems();
        output::say(&format!("{}.", human::count(problems as u64, "finding")));
        Ok(if problems == 0 && examination.not_checked.is_empty() {
            Exit::Done
        } else {
            Exit::Partial
        })
    }
}

fn describe(Checkup { service, confirmed, problems, unverified }: &Checkup) -> String {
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
