//! A redrive or a discard on the terminal: show the plan, ask, carry it out and say how it went.

use clap::Args;
use dlo_frontend::{failure, words};
use dlo_redrive::{Outcome, Plan, RedriveError, Redriver};
use serde_json::{Value, json};

use crate::{context::Context, exit::Exit, output};

#[derive(Args, Clone, Copy)]
pub struct Consent {
    /// Show the plan, and send and delete nothing. New letters are still archived
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    pub yes: bool,
}

pub async fn run(
    context: &Context,
    redriver: &Redriver<'_>,
    consent: Consent,
) -> anyhow::Result<Exit> {
    context.stop_on_interrupt();
    if consent.dry_run {
        return dry_run(context, redriver).await;
    }
    let (mut shown, mut outcome) = (Value::Null, Outcome::default());
    let mut show = |plan: &Plan| {
        output::say(&words::plan::describe(plan, &redriver.request, context.renderer().masker));
        shown = words::plan::json(plan, &redriver.request);
    };
    let done = if consent.yes {
        redriver.run(show, &mut outcome).await
    } else {
        // The queue is not held while a person thinks.
        let plan = redriver.plan().await?;
        show(&plan);
        if plan.letters() > 0 || plan.continues.is_some() {
            output::ask("Go ahead?")?;
        }
        redriver.carry_out(&plan, &mut outcome).await
    };
    let error = match done {
        Err(error) if shown.is_null() || matches!(error, RedriveError::Interrupted) => {
            return Err(error.into());
        }
        done => done.err().map(|error| failure::describe(&error.into())),
    };

    if context.json {
        let queue = redriver.queue.name();
        output::json(&json!({"queue": queue, "plan": shown, "outcome": outcome, "error": error}))?;
    } else {
        output::print(&words::outcome::summary(&outcome, &redriver.request))?;
    }
    let Some(error) = error else { return Ok(Exit::of(&outcome)) };
    output::say_error(&error);
    Ok(Exit::Failed)
}

async fn dry_run(context: &Context, redriver: &Redriver<'_>) -> anyhow::Result<Exit> {
    let plan = redriver.plan().await?;
    let text = words::plan::describe(&plan, &redriver.request, context.renderer().masker);
    if context.json {
        output::say(&text);
        let (queue, plan) = (redriver.queue.name(), words::plan::json(&plan, &redriver.request));
        output::json(&json!({"queue": queue, "plan": plan, "outcome": null, "error": null}))?;
    } else {
        output::print(&text)?;
    }
    Ok(Exit::Done)
}
