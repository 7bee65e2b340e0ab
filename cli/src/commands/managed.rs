//! `dlo redrive --managed`.

use anyhow::Context as _;
use dlo_frontend::words::plan::{IDEMPOTENT, sending_time};
use dlo_model::{QueueArn, human};
use dlo_queue::Move;
use dlo_redrive::{ManagedMove, Recorded};
use serde_json::json;

use super::session::Consent;
use crate::{context::Context, exit::Exit, output};

const MAX_PER_SECOND: f64 = 500.0;

/// Nothing, unless SQS takes this rate.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is 1 to 500")]
pub fn whole_rate(rate: f64) -> Option<u16> {
    (rate.fract() == 0.0 && (1.0..=MAX_PER_SECOND).contains(&rate)).then_some(rate as u16)
}

pub async fn run(
    context: &Context,
    task: &ManagedMove<'_>,
    per_second: u16,
    consent: Consent,
) -> anyhow::Result<Exit> {
    context.stop_on_interrupt();
    let is_agreed = consent.yes && !consent.dry_run;
    let mut before = if is_agreed { task.prepare().await? } else { task.plan().await? };

    let letters = before.count();
    output::say(&format!(
        "SQS will move {} from {} to {}.\n  At {per_second} a second that takes {}. There are no waves.\n{IDEMPOTENT}",
        human::count(letters, "letter"),
        task.queue,
        task.to.as_ref().map_or("their own source queues", QueueArn::as_str),
        sending_time(letters, per_second.into()),
    ));
    if consent.dry_run || letters == 0 {
        report(context, letters, &Move { status: "NOT_STARTED".to_owned(), ..Move::default() })?;
        return Ok(Exit::Done);
    }
    if !is_agreed {
        output::ask("Go ahead?")?;
        // SQS will also move whatever has arrived while the person thought.
        before = task.prepare().await?;
    }
    let (ended, recorded) = task.run(&before, per_second).await?;
    match recorded.context("SQS moved letters, but who asked for it could not be recorded")? {
        Recorded::Letters(count) => {
            output::say(&format!("Recorded {} as redriven.", human::count(count, "letter")))
        }
        Recorded::Nothing => output::say(
            "SQS's counts do not show which letters it moved, so those will show as having left, \
             cause unknown.",
        ),
    }
    report(context, letters, &ended)?;
    Ok(match ended.status.as_str() {
        "COMPLETED" => Exit::Done,
        "CANCELLED" => Exit::Interrupted,
        _ => Exit::Failed,
    })
}

pub async fn cancel(context: &Context, task: &ManagedMove<'_>) -> anyhow::Result<Exit> {
    let ended = task.cancel().await?;
    report(context, ended.moved, &ended)?;
    output::say("SQS's count of moved letters can be a minute behind.");
    Ok(Exit::Done)
}

fn report(context: &Context, letters: u64, task: &Move) -> anyhow::Result<()> {
    let Move { status, moved, failure, .. } = task;
    if context.json {
        return output::json(
            &json!({"letters": letters, "status": status, "moved": moved, "failure": failure}),
        );
    }
    let why = failure.as_ref().map_or(String::new(), |why| format!(" ({why})"));
    output::print(&format!("{status}: SQS moved {}{why}.", human::count(*moved, "letter")))
}
