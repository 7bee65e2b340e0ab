use std::time::Duration;

use clap::Args;
use dlo_frontend::{input::when, words};
use dlo_model::{Mode, QueueRef, human, ledger::Reason};
use dlo_sweep::{Patience, Report};

use crate::{
    arguments::{Global, expect},
    context::Context,
    exit::Exit,
    log_group::LogGroupArg,
    output,
};

/// Archive a queue now and look up its letters' causes, as the stack's function does
#[derive(Args)]
#[command(after_help = "Examples:\n  dlo sweep orders-dlq\n  dlo sweep orders-dlq --mode drain")]
pub struct Sweep {
    /// The dead-letter queue: its name, URL or ARN
    #[arg(value_parser = expect::<QueueRef>)]
    queue: QueueRef,
    /// `keep` leaves letters in the queue; `drain` deletes them once they are archived [default:
    /// `DLO_MODE`, or keep]
    #[arg(long, value_parser = expect::<Mode>)]
    mode: Option<Mode>,
    /// The longest that one pass holds letters. `drain` makes passes until the queue is empty
    #[arg(long, default_value = "4m", value_parser = timeout)]
    timeout: Duration,
    #[command(flatten)]
    log_group: LogGroupArg,
}

impl Sweep {
    pub async fn run(self, global: Global) -> anyhow::Result<Exit> {
        let context = Context::new(global, Some(&self.queue)).await?;
        let operator = context.operator().await?;
        context.stop_on_interrupt();
        let mode = self.mode.unwrap_or(context.connection.policy.mode);
        let logs = self.log_group.access(&context, Patience::LooksAgain);
        let report = operator.sweep(&self.queue, mode, self.timeout, logs).await?;
        if context.json {
            output::json(&report)?;
        } else {
            let [seen, new, deleted, left] =
                [report.seen, report.new, report.deleted, report.left].map(human::number);
            output::print(&format!(
                "{}: {seen} seen, {new} new, {deleted} deleted, {left} left the queue since the last sweep",
                report.queue
            ))?;
        }
        if report.awaiting_cause > 0 {
            output::say(&format!(
                "No cause was found yet for {}. Logs arrive late, so the next sweep looks again.",
                human::count(report.awaiting_cause, "letter")
            ));
        }
        Ok(conclude(&report))
    }
}

/// SQS hides a letter for 12 hours at most.
pub fn timeout(text: &str) -> Result<Duration, &'static str> {
    let range = Duration::from_secs(3)..=Duration::from_hours(12);
    Some(when::duration(text)?)
        .filter(|it| range.contains(it))
        .ok_or("expected between `3s` and `12h`")
}

/// Says why a pass was not complete, if it was not.
pub fn conclude(report: &Report) -> Exit {
    let detail = report.detail.as_deref().unwrap_or_default();
    let exit = match report.reason {
        None => Exit::Done,
        Some(Reason::Interrupted) => Exit::Interrupted,
        Some(reason) if reason.is_failure() => Exit::Failed,
        Some(_) => Exit::Partial,
    };
    match exit {
        Exit::Failed => output::say_error(detail),
        Exit::Done if detail.is_empty() => {}
        Exit::Done => output::say(detail),
        _ => output::say(&words::sweep::shortfall(report)),
    }
    exit
}
