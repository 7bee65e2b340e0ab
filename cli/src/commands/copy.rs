//! `dlo redrive --copy`.

use dlo_frontend::{failure, words};
use dlo_model::{human, mask::Masker};
use dlo_redrive::{Outcome, Plan, Redriver};
use serde_json::{Value, json};

use super::session::Consent;
use crate::{context::Context, exit::Exit, output};

pub async fn run(
    context: &Context,
    redriver: &Redriver<'_>,
    consent: Consent,
) -> anyhow::Result<Exit> {
    context.stop_on_interrupt();
    let plan = redriver.plan_copies().await?;
    let text = describe(&plan, context.renderer().masker);
    let mut report = json!({
        "queue": redriver.queue.name(),
        "copy": true,
        "plan": words::plan::json(&plan, &redriver.request),
        "outcome": Value::Null,
        "error": Value::Null,
    });
    if consent.dry_run && !context.json {
        return output::print(&text).map(|()| Exit::Done);
    }
    output::say(&text);
    if consent.dry_run {
        return output::json(&report).map(|()| Exit::Done);
    }
    if !consent.yes && plan.letters() > 0 {
        output::ask("Go ahead?")?;
    }

    let mut outcome = Outcome::default();
    let sent = redriver.send_copies(&plan, &mut outcome).await;
    let error = sent.err().map(|error| failure::describe(&error.into()));
    if context.json {
        report["outcome"] = json!(outcome);
        report["error"] = json!(error);
        output::json(&report)?;
    } else {
        output::print(&summary(&outcome))?;
    }
    let Some(error) = error else { return Ok(Exit::of(&outcome)) };
    output::say_error(&error);
    Ok(Exit::Failed)
}

fn describe(plan: &Plan, masker: &Masker) -> String {
    let mut lines = vec![format!("Copy {} from {}:", words::plan::extent(plan), plan.queue)];
    for (destination, count) in &plan.destinations {
        lines.push(format!("  {} to {destination}", human::number(*count)));
    }
    lines
        .push("  The letters stay as they are: none is deleted, or counts as redriven.".to_owned());
    lines.extend(words::plan::left_out(plan));
    lines.extend(words::plan::review(plan, masker));
    if plan.pointers.letters > plan.pointers.gone {
        lines.push(
            "Warning: a copy points to the same payload in S3 as its letter. An extended client \
             deletes that payload with the message, so turn its cleanup off for the scratch queue."
                .to_owned(),
        );
    }
    lines.join("\n")
}

fn summary(outcome: &Outcome) -> String {
    let mut lines = vec![format!("Copied {}.", human::count(outcome.sent, "letter"))];
    if outcome.stopped.is_some() {
        lines.push("Interrupted. The same command copies them all again.".to_owned());
    }
    lines.extend(words::outcome::shortfalls(outcome));
    lines.join("\n")
}
